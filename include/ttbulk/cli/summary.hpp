#pragma once

#include "ttbulk/cli/import_command.hpp"

namespace ttbulk::cli {

enum ExitCode : int { kDone = 0, kStopped = 1, kUsage = 2, kRowsRejected = 3 };

// Prints the summary on stdout, then what went wrong on stderr, and returns the exit code.
[[nodiscard]] int report(const CommandLine& line, const ImportRequest& request,
                         const job::ImportResult& result);

}  // namespace ttbulk::cli
