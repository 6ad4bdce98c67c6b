#pragma once

#include "ttbulk/cli/import_command.hpp"

namespace ttbulk::cli {

enum ExitCode : int { kDone = 0, kStopped = 1, kUsage = 2, kRowsRejected = 3 };

// What a job of several tables says of each: lines, and a JSON array.
struct TableList {
  std::string text;
  std::string json;
};

[[nodiscard]] std::string summary_json(const ImportRequest& request,
                                       const job::ImportResult& result,
                                       const TableList& tables = {});

// Prints the summary on stdout, then what went wrong on stderr, and returns the exit code.
[[nodiscard]] int report(const CommandLine& line, const ImportRequest& request,
                         const job::ImportResult& result, const TableList& tables = {});

}  // namespace ttbulk::cli
