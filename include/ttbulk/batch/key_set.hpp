#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace ttbulk::batch {

// A set of key hashes that allocates nothing per key. 0 stands for no key, and is never a member.
class KeySet {
 public:
  // More slots make a miss quicker, and the set larger.
  explicit KeySet(std::size_t slots_per_key = 8) : slots_per_key_(slots_per_key) {}

  // Spares a later call its wait for memory.
  [[gnu::always_inline]] void expect(std::uint64_t key) const {
    __builtin_prefetch(&slots_[wrap(key)]);
  }

  [[nodiscard]] bool contains(std::uint64_t key) const { return slots_[find(key)] != 0; }

  // Returns whether the key is new.
  bool insert(std::uint64_t key) {
    std::uint64_t& slot = slots_[find(key)];
    if (slot == key) {
      return key == 0;
    }
    slot = key;
    if (++size_ * slots_per_key_ > slots_.size()) {
      grow();
    }
    return true;
  }

  void clear() {
    std::ranges::fill(slots_, 0);
    size_ = 0;
  }

  void erase(std::uint64_t key) {
    std::size_t hole = find(key);
    if (slots_[hole] == 0) {
      return;
    }
    --size_;
    // Moves up each later key of the run that the hole would cut off from its home slot.
    for (std::size_t next = wrap(hole + 1); slots_[next] != 0; next = wrap(next + 1)) {
      if (wrap(next - slots_[next]) >= wrap(next - hole)) {
        slots_[std::exchange(hole, next)] = slots_[next];
      }
    }
    slots_[hole] = 0;
  }

 private:
  [[nodiscard]] std::size_t wrap(std::uint64_t index) const { return index & (slots_.size() - 1); }

  [[nodiscard]] std::size_t find(std::uint64_t key) const {
    std::size_t index = wrap(key);
    while (slots_[index] != 0 && slots_[index] != key) {
      index = wrap(index + 1);
    }
    return index;
  }

  void grow() {
    for (const std::uint64_t key :
         std::exchange(slots_, std::vector<std::uint64_t>(slots_.size() * 2))) {
      if (key != 0) {
        slots_[find(key)] = key;
      }
    }
  }

  std::size_t slots_per_key_;
  std::vector<std::uint64_t> slots_ = std::vector<std::uint64_t>(1024);
  std::size_t size_ = 0;
};

}  // namespace ttbulk::batch
