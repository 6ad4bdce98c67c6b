#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "support/util.hpp"
#include "ttbulk/base/file.hpp"

namespace ttbulk::test {

struct Command {
  Strings arguments;  // The first is the program, looked up in PATH.
  std::string directory = ".";
  Strings environment;                 // "NAME=value", added to ours. TT_CLI_* is never inherited.
  std::string input_file;              // Becomes stdin; otherwise stdin is a pipe.
  bool closed_stdout = false;          // Stdout is a pipe that nobody reads.
  std::size_t file_size_limit = 0;     // Writes past this size fail, as on a full disk.
  std::chrono::seconds patience{120};  // A wait that lasts longer throws.
};

struct Outcome {
  int exit_code = -1;  // Stays -1 if a signal ended the process.
  int signal = 0;
  std::string out;
  std::string err;
  // Linux counts the memory that the caller held when it forked, so keep that small.
  std::size_t peak_rss_kib = 0;
  double seconds = 0;
  double cpu_seconds = 0;
};

// A child process. It is killed when this object, or the thread that made it, ends.
class Process {
 public:
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] bool running();
  // What it has written so far.
  [[nodiscard]] std::string out() const;
  [[nodiscard]] std::string err() const;

  // Writes to its stdin, giving up silently if it stops reading for good.
  void feed(std::string_view bytes);
  void close_input() { input_.reset(); }
  void signal(int number);
  // Leaves stdin open.
  Outcome wait();
  // SIGKILL, then wait().
  Outcome kill();

 private:
  void reap(int options);
  void await(int descriptor, short events) const;

  base::File out_;
  base::File err_;
  std::optional<base::File> input_;
  std::chrono::seconds patience_;
  std::chrono::steady_clock::time_point started_;
  pid_t pid_ = 0;
  std::optional<Outcome> outcome_;
};

// Runs a command to its end, with `input` on stdin.
Outcome run(const Command& command, std::string_view input = "");

}  // namespace ttbulk::test
