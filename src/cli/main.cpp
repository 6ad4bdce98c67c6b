#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "cli/command.hpp"
#include "cli/signals.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/log.hpp"

namespace ttbulk::cli {
namespace {

// Otherwise a file or socket could take a closed stream's number, and receive what is printed.
void fill_closed_streams() {
  for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; ++descriptor) {
    if (::fcntl(descriptor, F_GETFD) < 0) {
      ::open("/dev/null", O_RDWR);
    }
  }
}

int run(int count, char** words) {
  CommandLine line(TTBULK_VERSION);
  Commands commands;
  add_import_command(line, commands);
  add_scan_commands(line, commands);
  add_design_commands(line, commands);
  try {
    if (!line.parse(count, words)) {
      return kDone;
    }
    return (*std::ranges::find(commands, line.chosen(), &Command::name))->run();
  } catch (const base::UsageError& error) {
    base::alert(error.what());
    base::alert(
        fmt::format("see ttbulk {}{}--help", line.chosen(), line.chosen().empty() ? "" : " "));
    return kUsage;
  } catch (const base::Interrupted& signal) {
    base::alert(signal.what());
    return signal_exit_code();
  }
}

}  // namespace
}  // namespace ttbulk::cli

int main(int count, char** arguments) {
  using namespace ttbulk;
  cli::fill_closed_streams();
  try {
    return cli::run(count, arguments);
  } catch (const std::exception& error) {
    base::alert(error.what());
    return cli::kStopped;
  }
}
