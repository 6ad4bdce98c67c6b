#pragma once

#include "job/run.hpp"

namespace ttbulk::job {

// An import that creates, empties or stages its space, or that finds an atomic load unfinished.
void import_in_mode(Run& run);

}  // namespace ttbulk::job
