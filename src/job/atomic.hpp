#pragma once

#include <functional>

#include "job/run.hpp"
#include "ttbulk/target/staging.hpp"

namespace ttbulk::job {

// Completes a step that an earlier run had begun, and removes whatever such a run has left on the
// masters and beside the progress file. Returns whether that completed this progress file's job.
bool settle_leftovers(Run& run, target::Masters& masters);

// Loads into staging spaces and commits them in one step, or leaves the space as it was and reports
// no row as imported. `real` is null if the plan has a design. `start` may be asked more than once.
void load_atomically(Run& run, target::Masters& masters, const target::Staging::Plan& plan,
                     target::Target* real, const std::function<Start(target::Target&)>& start);

}  // namespace ttbulk::job
