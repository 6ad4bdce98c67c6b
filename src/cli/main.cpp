#include <fcntl.h>
#include <unistd.h>

#include "cli/design_commands.hpp"
#include "cli/flags.hpp"
#include "cli/scan_commands.hpp"
#include "cli/tables_command.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/cli/import_command.hpp"
#include "ttbulk/cli/progress_bar.hpp"
#include "ttbulk/cli/signals.hpp"
#include "ttbulk/cli/summary.hpp"
#include "ttbulk/reader/input.hpp"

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

int run_import(const CommandLine& line, const ImportRequest& request) {
  set_verbosity(request.quiet, request.verbose);
  if (request.job.target.space.empty() && reader::is_dump(request.job.inputs.front())) {
    return import_tables(line, request);
  }
  job::ImportResult result;
  {
    ProgressBar bar(!request.quiet);
    result = job::run_import(
        request.job, catch_signals(),
        [&](const ledger::Counters& counters, double fraction) { bar.update(counters, fraction); });
  }
  return report(line, request, result);
}

int run(int count, char** words) {
  CommandLine line(TTBULK_VERSION);
  ImportCommand import_command(line);
  std::vector<std::unique_ptr<ScanCommand>> scan_commands = add_scan_commands(line);
  add_design_commands(line, scan_commands);
  try {
    if (!line.parse(count, words)) {
      return kDone;
    }
    for (const auto& command : scan_commands) {
      if (command->name() == line.chosen()) {
        return command->run();
      }
    }
    return run_import(line, import_command.request());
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
