#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <span>

#include "ttbulk/batch/row_chunk.hpp"

namespace ttbulk::batch {

// The rows that were read and not yet handed to the ledger, numbered from the oldest.
class Window {
 public:
  struct Receiver {
    // Gets every row once, in input order; for a file without rows, an empty span.
    std::function<void(const base::Origin&, std::span<base::Row>)> take;
    std::function<void(std::unique_ptr<RowChunk>)> recycle;
  };

  [[nodiscard]] bool has_room() const;
  void admit(std::unique_ptr<RowChunk> chunk);
  // Hands over the oldest `count` rows.
  void hand_over(std::size_t count, const Receiver& receiver);

  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  [[nodiscard]] base::Row& operator[](std::size_t index) const { return *rows_[index]; }
  [[nodiscard]] const std::deque<base::Row*>& rows() const { return rows_; }

  // Visits, once each, the chunks that start no later than `position`.
  void visit_new_chunks(base::Position position, const std::function<void(RowChunk&)>& visit);

 private:
  struct Entry {
    std::unique_ptr<RowChunk> chunk;
    std::size_t footprint = 0;
    std::size_t handed_over = 0;
    bool visited = false;
  };

  std::deque<Entry> chunks_;
  std::deque<base::Row*> rows_;
  std::size_t footprint_ = 0;
};

}  // namespace ttbulk::batch
