#pragma once

#include <cstddef>
#include <string>

#include "ttbulk/job/preview.hpp"

namespace ttbulk::cli {

// The dialect, the fields and the first rows, for a terminal that is `width` places wide.
[[nodiscard]] std::string preview_text(const job::Preview& preview, bool designed,
                                       std::size_t width);

}  // namespace ttbulk::cli
