#pragma once

#include "ttbulk/cli/import_command.hpp"
#include "ttbulk/job/scan.hpp"

// import and verify in the form URI DUMP, which names no space.
namespace ttbulk::cli {

// Once the inputs and the space are known. Throws base::UsageError.
void take_dump_flags(job::ImportOptions& options);

// This and verify_tables() return the exit code.
[[nodiscard]] int import_tables(const CommandLine& line, const ImportRequest& request);

struct VerifyStyle {
  bool exact = false;
  bool json = false;
  bool quiet = false;
};

[[nodiscard]] int verify_tables(const job::VerifyOptions& options, const job::Watch& watch,
                                VerifyStyle style);

}  // namespace ttbulk::cli
