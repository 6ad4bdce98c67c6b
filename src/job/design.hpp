#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "ttbulk/job/preview.hpp"
#include "ttbulk/schema/space.hpp"

namespace ttbulk::job {

// A space, named options.target.space or else after the input, that holds every value of `inputs`
// unchanged. The import needs nothing else: once schema::creation_lua() has made it, the same
// options load the same input.
//
// Reads each input to its end, spooling a stream unless that was done; of a source that declares
// its columns, only the top is read. Throws base::Interrupted once `interrupted` is set.
[[nodiscard]] schema::Space design_space(const ImportOptions& options,
                                         const std::vector<std::string>& inputs,
                                         const Destination& destination,
                                         const std::atomic<bool>& interrupted,
                                         const Observer& observer = {});

}  // namespace ttbulk::job
