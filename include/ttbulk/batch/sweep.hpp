#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <vector>

#include "ttbulk/base/row.hpp"

namespace ttbulk::batch {

// Orders rows by their locality, so that a batch touches few pages of an index and needs few bucket
// references. Rows wait in bins, which are emptied in turn, round and round, while more arrive.
// A row leaves within one round, and after every earlier row that shares a key with it.
class Sweep {
 public:
  // Takes no rows, and no memory.
  Sweep() = default;
  // `sharers` sweeps together take the memory of one.
  Sweep(std::size_t other_keys, std::size_t sharers);

  // Spares a later add() its wait for memory. GCC drops a call that only prefetches.
  [[gnu::always_inline]] void expect(const base::Row& row) const {
    const std::vector<base::Row*>& bin = bins_[bin_of(row)];
    __builtin_prefetch(static_cast<const void*>(bin.data() + bin.size()));
    __builtin_prefetch(&keys_[place_of(row.key)]);
  }
  void add(base::Row& row);
  // Empties bins into `queue` until it has `wanted` rows, or none is left.
  void fill(std::deque<base::Row*>& queue, std::size_t wanted);

 private:
  [[nodiscard]] std::size_t place_of(std::uint64_t key) const { return key & (keys_.size() - 1); }
  [[nodiscard]] std::size_t bin_of(const base::Row& row) const {
    return std::min<std::size_t>((std::max(row.locality, origin_) - origin_) >> shift_,
                                 bins_.size() - 1);
  }
  // False only if no waiting row has this key.
  [[nodiscard]] bool note(std::uint64_t key);
  void start_round();

  std::size_t other_keys_ = 0;
  std::vector<std::vector<base::Row*>> bins_;
  std::size_t next_bin_ = 0;
  std::size_t waiting_ = 0;
  // A Bloom filter of the keys that came in this round, and one of those from the last.
  std::vector<std::array<std::uint64_t, 2>> keys_;

  // The bins divide the range of localities that the last round saw.
  std::uint32_t origin_ = 0;
  unsigned shift_ = 0;
  std::uint32_t lowest_ = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t highest_ = 0;
};

}  // namespace ttbulk::batch
