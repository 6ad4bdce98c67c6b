#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/command_line.hpp"

namespace ttbulk::cli {

enum ExitCode : int { kDone = 0, kStopped = 1, kUsage = 2, kRowsRejected = 3 };

// One of ttbulk's commands. Its constructor declares its flags.
class Command {
 public:
  virtual ~Command() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  // After parsing. Returns the exit code.
  [[nodiscard]] int run();

 protected:
  Command(CommandLine& line, std::string name, const std::string& help,
          std::vector<std::string> usage);

  // Apart from the constructor, since --help lists flags in the order of their adding.
  void add_verbosity_flags();
  [[nodiscard]] virtual int execute() = 0;

  std::vector<std::string> arguments_;
  CLI::App& app_;
  bool quiet_ = false;

 private:
  std::string name_;
  bool verbose_ = false;
};

using Commands = std::vector<std::unique_ptr<Command>>;

void add_import_command(CommandLine& line, Commands& commands);
// verify, checksum and export.
void add_scan_commands(CommandLine& line, Commands& commands);
// schema and preview.
void add_design_commands(CommandLine& line, Commands& commands);

}  // namespace ttbulk::cli
