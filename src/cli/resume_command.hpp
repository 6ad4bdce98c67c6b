#pragma once

#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "ttbulk/job/import.hpp"

namespace ttbulk::cli {

struct ResumeCommand {
  // For a shell.
  std::string text;
  // What the user must supply again, being secret or gone: "set TT_CLI_PASSWORD".
  std::vector<std::string> needs;
};

// The import that `line` parsed, with --progress and without its secrets.
[[nodiscard]] ResumeCommand resume_command(const CommandLine& line, const job::ImportOptions& job);

}  // namespace ttbulk::cli
