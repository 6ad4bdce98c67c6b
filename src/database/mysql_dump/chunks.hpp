#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "ttbulk/database/mysql_dump/dump.hpp"
#include "ttbulk/io/stream.hpp"

// A table's data files.
namespace ttbulk::database::mysql_dump {

// The paths that start with `base`, a table's or a partition's, in order. Throws if one is missing.
[[nodiscard]] std::vector<std::string> find_chunks(const std::string& base,
                                                   const std::string& extension, bool chunked);

// Throws if the file is cut short. `stated_bytes` is its unpacked size, if the metadata has that.
// A large file that is whole is not unpacked for this.
[[nodiscard]] Chunk check_chunk(std::string path, Compression compression,
                                std::optional<std::uint64_t> stated_bytes,
                                const std::stop_token& stop);

[[nodiscard]] std::unique_ptr<io::Stream> open_chunk(const Chunk& chunk,
                                                     std::atomic<std::uint64_t>& bytes_read,
                                                     const std::stop_token& stop);

// Throws unless `subject` has as many of `unit` as the dump states.
void check_total(std::string_view subject, std::string_view unit, std::uint64_t found,
                 std::uint64_t stated);

}  // namespace ttbulk::database::mysql_dump
