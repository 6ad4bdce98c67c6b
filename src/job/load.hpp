#pragma once

#include "job/start.hpp"

namespace ttbulk::job {

// Moves the rows from `start` to the server and the ledger until the run ends, for whatever reason,
// and leaves the progress saved.
void load(const ImportOptions& options, const ledger::Paths& paths, Start start,
          target::Target& target, ledger::ProgressFile& file, iproto::Loop& loop,
          const Observer& observer, ImportResult& result);

}  // namespace ttbulk::job
