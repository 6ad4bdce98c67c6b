#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/process.hpp"
#include "support/socket.hpp"
#include "support/temp_dir.hpp"

namespace ttbulk::test {

// The binary that the TARANTOOL variable names; by default "tarantool".
[[nodiscard]] std::string tarantool_binary();

// One real Tarantool process, with its own directory and port.
class Server {
 public:
  // `lua` runs at every start, and must call box.cfg. It may require the modules in lua/.
  void set_boot(std::string_view lua) const;
  // Returns once the boot script has finished.
  void start();
  // SIGKILL. The directory stays, so start() recovers the data.
  void kill() { process_.reset(); }
  // SIGTERM, then waits for the exit.
  void stop();
  void restart();
  // Reloads the boot script without a restart.
  void reconfigure() const;

  // Runs Lua as admin over a side channel, and returns its first value: a string as it is, nil as
  // "", anything else as JSON with exact numbers. A Lua error is thrown.
  std::string eval(std::string_view lua) const;  // NOLINT(modernize-use-nodiscard)
  // eval() of code that returns an integer.
  [[nodiscard]] long number(std::string_view lua) const;
  [[nodiscard]] bool version_at_least(int major, int minor) const;

  [[nodiscard]] bool running() { return process_ && process_->running(); }
  [[nodiscard]] pid_t pid() const { return process_ ? process_->pid() : 0; }
  [[nodiscard]] const Port& port() const { return port_; }
  [[nodiscard]] std::string address() const { return port_.address(); }
  [[nodiscard]] const TempDir& directory() const { return directory_; }

 private:
  TempDir directory_;
  Port port_;
  std::optional<Process> process_;
};

}  // namespace ttbulk::test
