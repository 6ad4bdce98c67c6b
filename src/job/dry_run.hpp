#pragma once

#include "job/design.hpp"
#include "job/start.hpp"

namespace ttbulk::job {

// Reads and converts the whole input, and says which rows an import would reject on its own.
void dry_run(const ImportOptions& options, const std::vector<std::string>& inputs,
             const target::Target& target, iproto::Loop& loop, const Observer& observer,
             ImportResult& result);

// The same against the space that --create would make.
void dry_run_design(const ImportOptions& options, const std::vector<std::string>& inputs,
                    const Destination& destination, const std::atomic<bool>& interrupted,
                    const Observer& observer, ImportResult& result);

}  // namespace ttbulk::job
