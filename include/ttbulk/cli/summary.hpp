#pragma once

#include "ttbulk/cli/import_command.hpp"

namespace ttbulk::cli {

enum ExitCode : int { kDone = 0, kStopped = 1, kUsage = 2, kRowsRejected = 3 };

// Prints what went wrong on stderr and the summary on stdout, and returns the exit code.
[[nodiscard]] int report(const ImportRequest& request, const job::ImportResult& result);

}  // namespace ttbulk::cli
