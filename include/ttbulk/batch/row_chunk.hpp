#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "ttbulk/base/buffer.hpp"
#include "ttbulk/base/origin.hpp"
#include "ttbulk/base/row.hpp"

namespace ttbulk::batch {

// Rows of one file, in input order, with the memory that they point into.
struct RowChunk {
  std::shared_ptr<const base::Origin> origin;
  std::vector<base::Row> rows;
  base::Buffer originals;
  base::Buffer tuples;
  std::vector<std::uint64_t> other_keys;

  [[nodiscard]] std::size_t footprint() const {
    return originals.capacity() + tuples.capacity() + rows.capacity() * sizeof(base::Row) +
           other_keys.capacity() * sizeof(std::uint64_t);
  }
};

}  // namespace ttbulk::batch
