#pragma once

#include <algorithm>
#include <vector>

#include "ttbulk/base/row.hpp"

namespace ttbulk::ledger {

// Both ends belong to it.
struct LineRange {
  base::Position first = 0;
  base::Position last = 0;
  bool operator==(const LineRange&) const = default;
};

// Ranges in ascending order that do not overlap.
using LineSet = std::vector<LineRange>;

// The first range that ends at `position` or later.
inline LineSet::const_iterator range_from(const LineSet& set, base::Position position) {
  return std::ranges::lower_bound(set, position, {}, &LineRange::last);
}

inline bool overlaps(const LineSet& set, LineRange range) {
  const auto found = range_from(set, range.first);
  return found != set.end() && found->first <= range.last;
}

inline bool has_range(const LineSet& set, LineRange range) {
  const auto found = range_from(set, range.last);
  return found != set.end() && *found == range;
}

// Adds a range that starts no earlier than the last one, joining the two if they touch.
inline void join(LineSet& set, LineRange range) {
  if (!set.empty() && range.first <= set.back().last + 1) {
    set.back().last = std::max(set.back().last, range.last);
  } else {
    set.push_back(range);
  }
}

}  // namespace ttbulk::ledger
