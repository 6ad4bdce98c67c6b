#include "ttbulk/io/archives.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "io/layers.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/io/url.hpp"

namespace ttbulk::io {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kBlockBytes = std::size_t{128} << 10U;
constexpr std::chrono::seconds kSilentTime{3};

struct Compression {
  std::string_view magic;
  Unpack unpack;
};

constexpr std::array kCompressions{
    Compression{"\x1f\x8b", unpack_gzip},
    Compression{"\x28\xb5\x2f\xfd", unpack_zstd},
    // The skippable frame that pzstd starts with.
    Compression{"\x50\x2a\x4d\x18", unpack_zstd},
};

// Null for any other input. A URL goes by its name, as a look at its bytes would take a request.
std::unique_ptr<Stream> open_archive(const std::string& name,
                                     std::atomic<std::uint64_t>& bytes_read,
                                     const Stopping& stopping, const RemoteOptions* remote) {
  std::unique_ptr<Lookahead> file;
  if (std::error_code unknown; name != "-" && std::filesystem::is_regular_file(name, unknown)) {
    file = std::make_unique<Lookahead>(open_file(name, bytes_read, {}, {}));
  } else if (const Scheme scheme = scheme_of(name);
             remote != nullptr && (scheme == Scheme::http || scheme == Scheme::s3) &&
             has_archive_suffix(path_of(name))) {
    file = std::make_unique<Lookahead>(open_download(name, *remote, bytes_read, stopping));
  } else {
    return nullptr;
  }
  const Unpack unpack = unpacker_for(*file);
  return unpack == nullptr ? nullptr : unpack(std::move(file), name);
}

}  // namespace

Unpack unpacker_for(Lookahead& stream) {
  const auto* found = std::ranges::find_if(
      kCompressions, [&](const Compression& each) { return stream.starts_with(each.magic); });
  return found == kCompressions.end() ? nullptr : found->unpack;
}

bool has_archive_suffix(const std::filesystem::path& path) {
  return std::ranges::any_of(std::array{".gz", ".gzip", ".zst", ".zstd"}, [&](const char* suffix) {
    return base::equal_ignoring_case(path.extension().native(), suffix);
  });
}

void check_archives(const std::vector<std::string>& names, const Stopping& stopping,
                    const RemoteOptions* remote) {
  Clock::time_point tell_at = Clock::now() + kSilentTime;
  std::atomic<std::uint64_t> bytes_read = 0;
  base::Buffer block;
  for (const std::string& name : names) {
    const auto archive = open_archive(name, bytes_read, stopping, remote);
    while (archive && archive->read(block.room(kBlockBytes), kBlockBytes) != 0) {
      if (stopping()) {
        throw base::Interrupted();
      }
      if (Clock::now() >= tell_at) {
        tell_at = Clock::time_point::max();
        base::notice("checking that the compressed input is whole before anything is written");
      }
    }
  }
}

}  // namespace ttbulk::io
