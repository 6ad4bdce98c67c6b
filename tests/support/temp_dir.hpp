#pragma once

#include <string>
#include <string_view>

namespace ttbulk::test {

[[nodiscard]] std::string read_file(const std::string& path);

// A private directory, removed with its contents. Names are relative to it.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string path(std::string_view name) const;
  [[nodiscard]] bool has(std::string_view name) const;
  [[nodiscard]] std::string read(std::string_view name) const;
  void write(std::string_view name, std::string_view bytes) const;
  void append(std::string_view name, std::string_view bytes) const;
  void remove(std::string_view name) const;

 private:
  std::string path_;
};

}  // namespace ttbulk::test
