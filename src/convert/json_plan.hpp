#pragma once

#include <memory>

#include "convert/row_plan.hpp"

namespace ttbulk::convert {

// For a file whose records are JSON objects, matched by name, or arrays, matched by position.
[[nodiscard]] std::shared_ptr<RowPlan> make_json_plan(const std::shared_ptr<const Job>& job,
                                                      const reader::RecordChunk& first);

}  // namespace ttbulk::convert
