#include "ttbulk/base/buffer.hpp"

#include <algorithm>

namespace ttbulk::base {

void Buffer::grow(std::size_t needed) {
  const std::size_t capacity = std::max(needed, capacity_ + capacity_ / 2);
  auto grown = std::make_unique_for_overwrite<char[]>(capacity + kPadding);
  std::copy_n(data_.get(), size_, grown.get());
  data_ = std::move(grown);
  capacity_ = capacity;
}

}  // namespace ttbulk::base
