#pragma once

#include <string>

#include "ttbulk/job/import.hpp"

namespace ttbulk::job {

// Hashes the flags and the script that decide which values a line becomes. Empty for the defaults.
[[nodiscard]] std::string recipe_of(const ImportOptions& options);

}  // namespace ttbulk::job
