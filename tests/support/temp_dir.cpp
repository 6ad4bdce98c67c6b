#include "support/temp_dir.hpp"

#include <fcntl.h>

#include <cstdlib>
#include <filesystem>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/file.hpp"

namespace ttbulk::test {

std::string read_file(const std::string& path) { return base::File(path, O_RDONLY).read_all(); }

TempDir::TempDir() : path_(std::filesystem::temp_directory_path() / "ttbulk-test-XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr) {
    base::throw_errno("create", path_);
  }
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::path(std::string_view name) const { return path_ + "/" + std::string(name); }

bool TempDir::has(std::string_view name) const { return std::filesystem::exists(path(name)); }

std::string TempDir::read(std::string_view name) const { return read_file(path(name)); }

void TempDir::write(std::string_view name, std::string_view bytes) const {
  std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
  base::File(path(name), O_WRONLY | O_CREAT | O_TRUNC).write(bytes);
}

void TempDir::append(std::string_view name, std::string_view bytes) const {
  base::File(path(name), O_WRONLY | O_APPEND).write(bytes);
}

void TempDir::remove(std::string_view name) const { std::filesystem::remove_all(path(name)); }

}  // namespace ttbulk::test
