#include <fcntl.h>
#include <unistd.h>

#include <CLI/CLI.hpp>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/cli/import_command.hpp"
#include "ttbulk/cli/progress_bar.hpp"
#include "ttbulk/cli/signals.hpp"
#include "ttbulk/cli/summary.hpp"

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

int run_import(const ImportRequest& request) {
  base::set_verbosity(request.quiet     ? base::Verbosity::quiet
                      : request.verbose ? base::Verbosity::verbose
                                        : base::Verbosity::normal);
  job::ImportResult result;
  {
    ProgressBar bar(!request.quiet);
    result = job::run_import(
        request.job, catch_signals(),
        [&](const ledger::Counters& counters, double fraction) { bar.update(counters, fraction); });
  }
  return report(request, result);
}

int run(int count, char** arguments) {
  CLI::App app("Bulk-loads data into Tarantool", "ttbulk");
  app.set_version_flag("--version", "ttbulk " TTBULK_VERSION);
  app.require_subcommand(1);
  ImportCommand import_command(app);
  const int skipped = count > 1 && std::string_view(arguments[1]) == "crud" ? 1 : 0;
  try {
    app.parse(count - skipped, arguments + skipped);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    throw base::UsageError(app.get_subcommands().empty() ? "expected a command: import"
                                                         : error.what());
  }
  return run_import(import_command.request());
}

}  // namespace
}  // namespace ttbulk::cli

int main(int count, char** arguments) {
  using namespace ttbulk;
  cli::fill_closed_streams();
  try {
    return cli::run(count, arguments);
  } catch (const base::UsageError& error) {
    base::alert(error.what());
    base::alert("see ttbulk import --help");
    return cli::kUsage;
  } catch (const std::exception& error) {
    base::alert(error.what());
    return cli::kStopped;
  }
}
