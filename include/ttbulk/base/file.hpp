#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ttbulk::base {

// Owns a file descriptor. Every failure is an Error that names the file.
class File {
 public:
  // `flags` are those of open(2).
  File(std::string path, int flags);
  // Takes over `descriptor`; `name` is for messages.
  File(int descriptor, std::string name);
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  // Returns 0 at the end of the file.
  [[nodiscard]] std::size_t read(char* into, std::size_t count);
  [[nodiscard]] std::string read_all();
  void write(std::string_view bytes);
  void sync();
  // Starts writing to disk, and frees the memory that caches what is already there.
  void release_cache() const;

 private:
  int descriptor_;
  std::string name_;
};

// A new file in `directory` that has no name, and so goes when it is closed.
[[nodiscard]] File nameless_file(const std::string& directory);

}  // namespace ttbulk::base
