#include "ttbulk/batch/options.hpp"

#include <algorithm>

namespace ttbulk::batch {
namespace {

// A percentage says little about fewer rows.
constexpr std::uint64_t kRowsBeforePercent = 100;

}  // namespace

bool ErrorBudget::is_exceeded(std::uint64_t errors, std::uint64_t rows_seen) const {
  const auto seen = static_cast<double>(std::max(rows_seen, kRowsBeforePercent));
  return (rows && errors > *rows) ||
         (percent && static_cast<double>(errors) * 100 > *percent * seen);
}

}  // namespace ttbulk::batch
