#include "ttbulk/batch/sweep.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace ttbulk::batch {
namespace {

constexpr std::size_t kBins = 32'768;
// With a full window, about one new key in 200 passes for a repeat, and only loses its best place.
constexpr std::size_t kFilterWords = 32'768;
constexpr std::size_t kLargestKeptBin = 128;

std::size_t share_of(std::size_t total, std::size_t sharers) {
  return std::bit_ceil(total / sharers);
}

}  // namespace

Sweep::Sweep(std::size_t other_keys, std::size_t sharers)
    : other_keys_(other_keys),
      bins_(share_of(kBins, sharers)),
      keys_(share_of(kFilterWords, sharers)) {}

bool Sweep::note(std::uint64_t key) {
  const auto bit = [key](unsigned from) { return std::uint64_t{1} << ((key >> from) & 63U); };
  const std::uint64_t bits = bit(16) | bit(22) | bit(28);
  auto& [now, before] = keys_[place_of(key)];
  const bool seen = (now & bits) == bits || (before & bits) == bits;
  now |= bits;
  return seen;
}

void Sweep::add(base::Row& row) {
  // Keys that the server picks are all 0, and so keep their order too.
  bool repeats = note(row.key);
  std::for_each_n(row.other_keys, other_keys_,
                  [&](std::uint64_t key) { repeats = (key != 0 && note(key)) || repeats; });
  lowest_ = std::min(lowest_, row.locality);
  highest_ = std::max(highest_, row.locality);

  const std::size_t last = bins_.size() - 1;
  // The bin that was just emptied is the last to be reached.
  bins_[repeats ? (next_bin_ + last) & last : bin_of(row)].push_back(&row);
  ++waiting_;
}

void Sweep::fill(std::deque<base::Row*>& queue, std::size_t wanted) {
  while (waiting_ != 0 && queue.size() < wanted) {
    const auto next = std::find_if(bins_.begin() + static_cast<std::ptrdiff_t>(next_bin_),
                                   bins_.end(), [](const auto& bin) { return !bin.empty(); });
    next_bin_ = static_cast<std::size_t>(next - bins_.begin()) + 1;
    if (next != bins_.end()) {
      queue.append_range(*next);
      waiting_ -= next->size();
      next->clear();
      if (next->capacity() > kLargestKeptBin) {
        next->shrink_to_fit();
      }
    }
    if (next_bin_ >= bins_.size()) {
      start_round();
    }
  }
}

void Sweep::start_round() {
  next_bin_ = 0;
  for (auto& [now, before] : keys_) {
    before = std::exchange(now, 0);
  }
  if (lowest_ <= highest_) {
    origin_ = std::exchange(lowest_, std::numeric_limits<std::uint32_t>::max());
    const std::size_t span = std::exchange(highest_, 0) - origin_;
    shift_ = static_cast<unsigned>(std::bit_width(span / bins_.size()));
  }
}

}  // namespace ttbulk::batch
