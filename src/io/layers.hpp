#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>

#include "ttbulk/io/lookahead.hpp"
#include "ttbulk/io/remote.hpp"
#include "ttbulk/io/stream.hpp"

// The streams that open_text() stacks. `name` is for messages.
namespace ttbulk::io {

// Waits end with base::Interrupted once `stop` is requested, or `abandon`.
[[nodiscard]] std::unique_ptr<Stream> open_file(const std::string& path,
                                                std::atomic<std::uint64_t>& bytes_read,
                                                std::stop_token stop, std::stop_token abandon);

// `name` is an HTTP or S3 object's in remote.catalog.
[[nodiscard]] std::unique_ptr<Stream> open_download(const std::string& name,
                                                    const RemoteOptions& remote,
                                                    std::atomic<std::uint64_t>& bytes_read,
                                                    Stopping stopping);

[[nodiscard]] std::unique_ptr<Stream> unpack_gzip(std::unique_ptr<Stream> source, std::string name);
[[nodiscard]] std::unique_ptr<Stream> unpack_zstd(std::unique_ptr<Stream> source, std::string name);

using Unpack = decltype(&unpack_gzip);
// By the first bytes; null if they are no archive's.
[[nodiscard]] Unpack unpacker_for(Lookahead& stream);

// Reads `source` on a thread of its own. Requests `abandon` to end that thread's wait.
[[nodiscard]] std::unique_ptr<Stream> read_ahead(std::unique_ptr<Stream> source,
                                                 std::stop_source abandon);

[[nodiscard]] std::unique_ptr<Stream> decode(std::unique_ptr<Stream> source, std::string encoding,
                                             std::string name);

}  // namespace ttbulk::io
