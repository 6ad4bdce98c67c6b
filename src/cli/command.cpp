#include "cli/command.hpp"

#include <CLI/CLI.hpp>

#include "cli/flags.hpp"
#include "ttbulk/base/log.hpp"

namespace ttbulk::cli {

Command::Command(CommandLine& line, std::string name, const std::string& help,
                 std::vector<std::string> usage)
    : app_(line.add_command(name, help, arguments_, std::move(usage))), name_(std::move(name)) {}

void Command::add_verbosity_flags() {
  Section output(app_, "Output");
  CLI::Option* silent = output.toggle("-q,--quiet", quiet_, "Print nothing on success");
  output.toggle("-v,--verbose", verbose_, "Say more")->excludes(silent);
}

int Command::run() {
  base::set_verbosity(quiet_     ? base::Verbosity::quiet
                      : verbose_ ? base::Verbosity::verbose
                                 : base::Verbosity::normal);
  return execute();
}

}  // namespace ttbulk::cli
