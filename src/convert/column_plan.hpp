#pragma once

#include <memory>

#include "convert/row_plan.hpp"

namespace ttbulk::convert {

// For a file whose records have a cell per column.
[[nodiscard]] std::shared_ptr<RowPlan> make_column_plan(const std::shared_ptr<const Job>& job,
                                                        const reader::RecordChunk& first);

}  // namespace ttbulk::convert
