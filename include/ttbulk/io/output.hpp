#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "ttbulk/io/remote.hpp"

namespace ttbulk::io {

// A file or S3 object that appears only once it is complete, compressed as its name says.
// "-" is standard output; it, a pipe and a device are written as the bytes come.
class Output {
 public:
  explicit Output(const std::string& name, const RemoteOptions& remote = {},
                  Stopping stopping = {});
  // Without finish(), leaves nothing behind and an older file as it was.
  ~Output();

  void write(std::string_view bytes);
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ttbulk::io
