#pragma once

#include "cli/command_line.hpp"
#include "ttbulk/job/import.hpp"

namespace ttbulk::cli {

// Says on stderr what to do next, if the import has left anything to do.
void advise(const CommandLine& line, const job::ImportOptions& job,
            const job::ImportResult& result);

}  // namespace ttbulk::cli
