#include "ttbulk/base/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "ttbulk/base/error.hpp"

namespace ttbulk::base {

File::File(std::string path, int flags)
    : descriptor_(::open(path.c_str(), flags | O_CLOEXEC, 0666)), name_(std::move(path)) {
  if (descriptor_ < 0) {
    throw_errno("open", name_);
  }
}

File::File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  name_.swap(other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) {
    ::close(descriptor_);
  }
}

std::size_t File::read(char* into, std::size_t count) {
  for (;;) {
    const ssize_t got = ::read(descriptor_, into, count);
    if (got >= 0) {
      return static_cast<std::size_t>(got);
    }
    if (errno != EINTR) {
      throw_errno("read", name_);
    }
  }
}

std::string File::read_all() {
  std::string bytes;
  std::array<char, 65536> block{};
  while (const std::size_t got = read(block.data(), block.size())) {
    bytes.append(block.data(), got);
  }
  return bytes;
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t put = ::write(descriptor_, bytes.data(), bytes.size());
    if (put >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(put));
    } else if (errno != EINTR) {
      throw_errno("write", name_);
    }
  }
}

void File::release_cache() const { ::posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED); }

void File::sync() {
  if (::fsync(descriptor_) != 0) {
    throw_errno("write", name_);
  }
}

File nameless_file(const std::string& directory) {
  std::string name = directory + "/ttbulk-XXXXXX";
  const int descriptor = ::mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) {
    throw_errno("create", name);
  }
  ::unlink(name.c_str());
  return {descriptor, name};
}

}  // namespace ttbulk::base
