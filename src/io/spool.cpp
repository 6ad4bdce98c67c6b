#include "ttbulk/io/spool.hpp"

#include <unistd.h>

#include <map>
#include <vector>

#include "io/layers.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/file.hpp"

namespace ttbulk::io {
namespace {

constexpr std::size_t kCopyBytes = std::size_t{1} << 20U;
constexpr std::chrono::milliseconds kPatience{25};

std::map<std::string, base::File>& copies() {
  static std::map<std::string, base::File> by_name;
  return by_name;
}

// Keeps its own offset, as several may read one copy at a time.
class CopyStream final : public Stream {
 public:
  CopyStream(const base::File& file, std::atomic<std::uint64_t>& bytes_read)
      : file_(file), bytes_read_(bytes_read) {}

  std::size_t read(char* into, std::size_t count) override {
    const ssize_t got = ::pread(file_.descriptor(), into, count, offset_);
    if (got < 0) {
      base::throw_errno("read", file_.name());
    }
    offset_ += got;
    bytes_read_.fetch_add(static_cast<std::uint64_t>(got), std::memory_order_relaxed);
    return static_cast<std::size_t>(got);
  }

  bool ready(std::chrono::milliseconds /*patience*/) override { return true; }

 private:
  const base::File& file_;
  std::atomic<std::uint64_t>& bytes_read_;
  off_t offset_ = 0;
};

}  // namespace

void spool(const std::string& name, const std::string& directory,
           const std::function<bool()>& interrupted) {
  std::atomic<std::uint64_t> bytes_read = 0;
  const std::unique_ptr<Stream> pipe = open_file(name, bytes_read, {}, {});
  base::File copy = base::nameless_file(directory);
  std::vector<char> bytes(kCopyBytes);
  for (std::size_t got = 1; got != 0;) {
    if (pipe->ready(kPatience)) {
      got = pipe->read(bytes.data(), bytes.size());
      copy.write({bytes.data(), got});
    }
    // Asked after the last read too: the signal may be what ended the writer.
    if (interrupted()) {
      throw base::Interrupted();
    }
  }
  copies().emplace(name, std::move(copy));
}

bool is_spooled(const std::string& name) { return copies().contains(name); }

std::unique_ptr<Stream> open_spooled(const std::string& name,
                                     std::atomic<std::uint64_t>& bytes_read) {
  return std::make_unique<CopyStream>(copies().at(name), bytes_read);
}

}  // namespace ttbulk::io
