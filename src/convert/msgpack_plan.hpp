#pragma once

#include <memory>

#include "convert/row_plan.hpp"

namespace ttbulk::convert {

// For records that are msgpack arrays. Throws if the file cannot be matched to the space.
[[nodiscard]] std::shared_ptr<RowPlan> make_msgpack_plan(std::shared_ptr<const Job> job,
                                                         const reader::RecordChunk& first);

}  // namespace ttbulk::convert
