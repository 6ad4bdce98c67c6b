#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "ttbulk/io/lookahead.hpp"
#include "ttbulk/io/options.hpp"

namespace ttbulk::io {

inline constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";

// "-" as messages show it, and any other name as it is.
[[nodiscard]] std::string shown_name(const std::string& name);

// Throws base::UsageError unless iconv knows the encoding.
void check_encoding(const std::string& encoding);

[[nodiscard]] bool is_utf8(const std::string& encoding);

// Opens a file, an HTTP or S3 object, or standard input for "-", as UTF-8 text without a byte-order
// mark. gzip and zstd are unpacked. A byte-order mark overrides `encoding`, which is empty for
// UTF-8. `bytes_read` grows by the file's own bytes and must outlive the stream.
[[nodiscard]] std::unique_ptr<Lookahead> open_text(const std::string& name,
                                                   const std::string& encoding,
                                                   std::atomic<std::uint64_t>& bytes_read,
                                                   const std::stop_token& stop,
                                                   const RemoteOptions& remote = {});

}  // namespace ttbulk::io
