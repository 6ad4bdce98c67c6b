#pragma once

#include <cstdint>
#include <vector>

#include "ttbulk/base/row.hpp"
#include "ttbulk/batch/key_set.hpp"
#include "ttbulk/schema/space.hpp"

namespace ttbulk::batch {

// Orders rows by their locality, so that a batch touches few pages of an index and needs few bucket
// references. A row that shares a key with an earlier one stays behind it.
class SliceSorter {
 public:
  explicit SliceSorter(const schema::Space& space);

  void sort(std::vector<base::Row*>& slice);

 private:
  struct Entry {
    base::Row* row;
    std::uint32_t locality;
  };

  [[nodiscard]] bool has_only_new_keys(const base::Row& row);

  std::size_t other_keys_;
  KeySet seen_{2};
  std::vector<Entry> firsts_;
  std::vector<base::Row*> repeats_;
  std::vector<std::uint32_t> places_;
};

}  // namespace ttbulk::batch
