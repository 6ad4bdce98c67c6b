#include "ttbulk/batch/slice_sorter.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "ttbulk/batch/keyer.hpp"

namespace ttbulk::batch {
namespace {

// One counting pass over the leading bits orders rows closely enough.
constexpr unsigned kSortedBits = 15;

}  // namespace

SliceSorter::SliceSorter(const schema::Space& space) : other_keys_(Keyer::other_key_count(space)) {}

bool SliceSorter::has_only_new_keys(const base::Row& row) {
  bool all_new = seen_.insert(row.key) && row.key != 0;
  std::for_each_n(row.other_keys, other_keys_,
                  [&](std::uint64_t key) { all_new = seen_.insert(key) && all_new; });
  return all_new;
}

void SliceSorter::sort(std::vector<base::Row*>& slice) {
  seen_.clear();
  firsts_.clear();
  repeats_.clear();
  for (base::Row* row : slice) {
    if (has_only_new_keys(*row)) {
      firsts_.push_back({row, row->locality});
    } else {
      repeats_.push_back(row);
    }
  }
  if (firsts_.empty()) {
    return;
  }
  const auto [least, most] = std::ranges::minmax(firsts_, {}, &Entry::locality);
  const std::uint32_t lowest = least.locality;
  const std::uint32_t span = most.locality - lowest;
  const auto shift = static_cast<unsigned>(std::bit_width(span >> kSortedBits));
  places_.assign((span >> shift) + 2, 0);
  for (const Entry& entry : firsts_) {
    ++places_[((entry.locality - lowest) >> shift) + 1];
  }
  std::partial_sum(places_.begin(), places_.end(), places_.begin());
  for (const Entry& entry : firsts_) {
    slice[places_[(entry.locality - lowest) >> shift]++] = entry.row;
  }
  std::ranges::copy(repeats_, slice.begin() + std::ssize(firsts_));
}

}  // namespace ttbulk::batch
