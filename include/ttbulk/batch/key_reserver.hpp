#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "ttbulk/batch/row_chunk.hpp"
#include "ttbulk/target/target.hpp"

namespace ttbulk::batch {

// Picks the keys that a sequence would, so that they can be recorded before their rows are sent,
// and looked up after a crash.
class KeyReserver {
 public:
  KeyReserver(target::Target& target, const std::vector<base::KeyBlock>& earlier);

  // Whether the server lets keys be reserved.
  [[nodiscard]] bool active() const { return active_; }

  // Fills in the keys that are reserved already.
  void apply(RowChunk& chunk);
  // Reserves and fills in the rest. Throws iproto::RequestError.
  void reserve(RowChunk& chunk);

  // Keeps the blocks few where lines are scattered. Those of settled rows matter only if a master
  // loses rows.
  void forget_before(base::Position line);

  [[nodiscard]] std::vector<base::KeyBlock> blocks() const;

 private:
  [[nodiscard]] std::optional<std::int64_t> key_for(base::Position line) const;
  void add(const base::KeyBlock& block);

  target::Target& target_;
  bool active_;
  std::map<base::Position, base::KeyBlock> blocks_;
  // The highest key that was reserved or seen in the input.
  std::optional<std::int64_t> floor_;
};

}  // namespace ttbulk::batch
