#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace ttbulk::io {

// A file that appears under its name only once it is complete, compressed as that name says.
// "-" is standard output; it, a pipe and a device are written as the bytes come.
class Output {
 public:
  explicit Output(const std::string& name);
  // Without finish(), leaves nothing behind and an older file as it was.
  ~Output();

  void write(std::string_view bytes);
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ttbulk::io
