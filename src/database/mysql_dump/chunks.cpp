#include "database/mysql_dump/chunks.hpp"

#include <endian.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <zstd.h>

#include <array>
#include <bit>
#include <filesystem>
#include <utility>

#include "io/layers.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/file.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::database::mysql_dump {
namespace {

namespace fs = std::filesystem;

// A file up to this size is unpacked to be checked, which costs next to nothing and misses nothing.
constexpr std::uint64_t kSmallFileBytes = std::uint64_t{64} << 10U;

// The little-endian number at `offset`. Bytes past the file's end count as zeros.
std::uint64_t number_at(const base::File& file, std::uint64_t offset, std::size_t bytes) {
  std::uint64_t number = 0;
  if (::pread(file.descriptor(), &number, bytes, static_cast<off_t>(offset)) < 0) {
    base::throw_errno("read", file.name());
  }
  return le64toh(number);
}

// An index ends with the unpacked size of its data file.
std::optional<std::uint64_t> size_in_index(const std::string& path) {
  std::error_code absent;
  const std::uint64_t size = fs::file_size(path, absent);
  if (absent || size == 0 || size % sizeof(std::uint64_t) != 0) {
    return std::nullopt;
  }
  return std::byteswap(
      number_at(base::File(path, O_RDONLY), size - sizeof(std::uint64_t), sizeof(std::uint64_t)));
}

// Hops from block to block as RFC 8878 lays them out. libzstd would want the whole file in memory.
bool is_one_zstd_frame(const base::File& file, std::uint64_t size) {
  constexpr std::array<unsigned, 4> kDictionaryBytes{0, 1, 2, 4};
  constexpr std::array<unsigned, 4> kSizeBytes{0, 2, 4, 8};
  constexpr unsigned kRepeatedByte = 1;
  if (number_at(file, 0, 4) != ZSTD_MAGICNUMBER) {
    return false;
  }
  const std::uint64_t flags = number_at(file, 4, 1);
  const bool has_window = (flags & 0x20U) == 0;
  const unsigned size_bytes = kSizeBytes[flags >> 6U];
  const unsigned checksum_bytes = (flags & 4U) != 0 ? 4 : 0;
  std::uint64_t offset =
      5 + kDictionaryBytes[flags & 3U] + (has_window ? 1 + size_bytes : std::max(size_bytes, 1U));
  while (offset < size) {
    const std::uint64_t header = number_at(file, offset, 3);
    offset += 3 + (((header >> 1U) & 3U) == kRepeatedByte ? 1 : header >> 3U);
    if ((header & 1U) != 0 || header == 0) {
      return header != 0 && offset + checksum_bytes == size;
    }
  }
  return false;
}

bool looks_whole(const Chunk& chunk, std::uint64_t stated_bytes) {
  const base::File file(chunk.path, O_RDONLY);
  if (chunk.compression == Compression::none) {
    return chunk.file_bytes == stated_bytes;
  }
  if (chunk.file_bytes <= kSmallFileBytes) {
    return false;
  }
  if (chunk.compression == Compression::zstd) {
    return is_one_zstd_frame(file, chunk.file_bytes);
  }
  return number_at(file, chunk.file_bytes - 4, 4) == static_cast<std::uint32_t>(stated_bytes);
}

std::uint64_t count_unpacked(const Chunk& chunk, const std::stop_token& stop) {
  std::atomic<std::uint64_t> bytes_read;
  const std::unique_ptr<io::Stream> stream = open_chunk(chunk, bytes_read, stop);
  std::vector<char> block(kSmallFileBytes);
  std::uint64_t total = 0;
  while (const std::size_t got = stream->read(block.data(), block.size())) {
    total += got;
  }
  return total;
}

}  // namespace

std::vector<std::string> find_chunks(const std::string& base, const std::string& extension,
                                     bool chunked) {
  const std::string whole = fmt::format("{}.{}", base, extension);
  for (std::vector<std::string> paths;;) {
    const std::string last = fmt::format("{}@@{}.{}", base, paths.size(), extension);
    const std::string next = fmt::format("{}@{}.{}", base, paths.size(), extension);
    if (chunked && fs::is_regular_file(next)) {
      paths.push_back(next);
    } else if (chunked && fs::is_regular_file(last)) {
      paths.push_back(last);
      return paths;
    } else if (paths.empty() && fs::is_regular_file(whole)) {
      // Old Shells also write this for a table that they meant to chunk.
      return {whole};
    } else {
      throw base::Error(fmt::format(
          "the dump is incomplete: {} is missing; copy it again",
          chunked ? fmt::format("{} (or {})", next, fs::path(last).filename().string()) : whole));
    }
  }
}

Chunk check_chunk(std::string path, Compression compression,
                  std::optional<std::uint64_t> stated_bytes, const std::stop_token& stop) {
  Chunk chunk{.path = std::move(path), .compression = compression};
  chunk.file_bytes = fs::file_size(chunk.path);
  if (!stated_bytes) {
    stated_bytes = size_in_index(chunk.path + ".idx");
  }
  chunk.unpacked_bytes = stated_bytes && looks_whole(chunk, *stated_bytes)
                             ? *stated_bytes
                             : count_unpacked(chunk, stop);
  check_total(chunk.path, "byte", chunk.unpacked_bytes,
              stated_bytes.value_or(chunk.unpacked_bytes));
  return chunk;
}

std::unique_ptr<io::Stream> open_chunk(const Chunk& chunk, std::atomic<std::uint64_t>& bytes_read,
                                       const std::stop_token& stop) {
  std::unique_ptr<io::Stream> file = io::open_file(chunk.path, bytes_read, stop, {});
  if (chunk.compression == Compression::none) {
    return file;
  }
  return (chunk.compression == Compression::gzip ? io::unpack_gzip : io::unpack_zstd)(
      std::move(file), chunk.path);
}

void check_total(std::string_view subject, std::string_view unit, std::uint64_t found,
                 std::uint64_t stated) {
  if (found != stated) {
    throw base::Error(
        fmt::format("the dump is damaged: {} holds {}, and was written with {}; copy it again",
                    subject, base::counted(found, unit), stated));
  }
}

}  // namespace ttbulk::database::mysql_dump
