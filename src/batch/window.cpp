#include "ttbulk/batch/window.hpp"

#include <algorithm>

namespace ttbulk::batch {
namespace {

constexpr std::size_t kWindowBytes = std::size_t{44} << 20U;

}  // namespace

bool Window::has_room() const { return footprint_ < kWindowBytes; }

void Window::admit(std::unique_ptr<RowChunk> chunk) {
  for (base::Row& row : chunk->rows) {
    rows_.push_back(&row);
  }
  const std::size_t footprint = chunk->footprint();
  footprint_ += footprint;
  chunks_.push_back({std::move(chunk), footprint});
}

void Window::hand_over(std::size_t count, const Receiver& receiver) {
  rows_.erase(rows_.begin(), rows_.begin() + static_cast<std::ptrdiff_t>(count));
  while (!chunks_.empty() && (count != 0 || chunks_.front().chunk->rows.empty())) {
    Entry& entry = chunks_.front();
    const std::span<base::Row> rest = std::span(entry.chunk->rows).subspan(entry.handed_over);
    const std::size_t taken = std::min(count, rest.size());
    receiver.take(*entry.chunk->origin, rest.first(taken));
    entry.handed_over += taken;
    count -= taken;
    if (taken == rest.size()) {
      footprint_ -= entry.footprint;
      receiver.recycle(std::move(entry.chunk));
      chunks_.pop_front();
    }
  }
}

void Window::visit_new_chunks(base::Position position,
                              const std::function<void(RowChunk&)>& visit) {
  for (Entry& entry : chunks_) {
    if (!entry.visited && !entry.chunk->rows.empty() &&
        entry.chunk->rows.front().position <= position) {
      visit(*entry.chunk);
      entry.visited = true;
    }
  }
}

}  // namespace ttbulk::batch
