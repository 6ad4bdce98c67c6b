#include "ttbulk/batch/lanes.hpp"

#include <algorithm>
#include <limits>
#include <memory>

#include "ttbulk/batch/keyer.hpp"

namespace ttbulk::batch {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{512} << 10U;
constexpr std::size_t kRowsAhead = 24;

// Rows sorted by bucket lie all over the window, and waiting for each would be most of the work.
// So a row is fetched some turns ahead, and then the place of its key.
template <typename Rows>
[[gnu::always_inline]] inline void prefetch_after(std::size_t index, const Rows& rows,
                                                  const KeySet& keys) {
  const base::Row& far = *rows[std::min(index + kRowsAhead, rows.size() - 1)];
  __builtin_prefetch(&far.tuple);
  __builtin_prefetch(&far.state);
  keys.expect(rows[std::min(index + kRowsAhead / 2, rows.size() - 1)]->key);
}

}  // namespace

Lanes::Lanes(target::Target& target, target::Pace pace, bool sorts, Answered answered)
    : target_(target),
      pace_(pace),
      sorts_(sorts),
      answered_(std::move(answered)),
      other_keys_(Keyer::other_key_count(target.description().space)) {}

void Lanes::enqueue(target::Rows rows) {
  while (lanes_.size() < target_.lanes()) {
    lanes_.emplace_back().sweep = sorts_ ? Sweep(other_keys_, target_.lanes()) : Sweep();
  }
  const auto lane_of = [&](std::size_t index) -> Lane& {
    return lanes_[target_.lane_of(rows[index]->bucket)];
  };
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (sorts_) {
      const std::size_t later = std::min(index + kRowsAhead, rows.size() - 1);
      lane_of(later).sweep.expect(*rows[later]);
      lane_of(index).sweep.add(*rows[index]);
    } else {
      lane_of(index).queue.push_back(rows[index]);
    }
  }
  outstanding_ += rows.size();
}

void Lanes::send() {
  for (std::size_t number = 0; number < lanes_.size(); ++number) {
    Lane& lane = lanes_[number];
    while (lane.batches_in_flight < pace_.depth) {
      lane.sweep.fill(lane.queue, pace_.batch_rows + kRowsAhead);
      const std::size_t size = next_batch_size(lane);
      if (size == 0) {
        break;
      }
      send_batch(number, size);
    }
  }
}

void Lanes::withdraw() {
  for (Lane& lane : lanes_) {
    lane.sweep.fill(lane.queue, std::numeric_limits<std::size_t>::max());
    outstanding_ -= lane.queue.size();
    lane.queue.clear();
  }
}

bool Lanes::in_flight(const Lane& lane, const base::Row& row) const {
  return lane.keys_in_flight.contains(row.key) ||
         std::any_of(row.other_keys, row.other_keys + other_keys_,
                     [&](std::uint64_t key) { return lane.keys_in_flight.contains(key); });
}

std::size_t Lanes::next_batch_size(const Lane& lane) const {
  std::size_t size = 0;
  std::size_t bytes = 0;
  for (const base::Row* row : lane.queue) {
    if (size == pace_.batch_rows || bytes >= kBatchBytes) {
      break;
    }
    prefetch_after(size, lane.queue, lane.keys_in_flight);
    if (in_flight(lane, *row)) {
      // A full batch a little later is cheaper than a sliver now.
      return size * 2 < pace_.batch_rows ? 0 : size;
    }
    ++size;
    bytes += row->tuple.size();
  }
  return size;
}

void Lanes::send_batch(std::size_t number, std::size_t size) {
  Lane& lane = lanes_[number];
  const auto rows = std::make_shared<std::vector<base::Row*>>();
  rows->reserve(size);
  std::vector<base::Row*> repeats;
  for (; size != 0; --size, lane.queue.pop_front()) {
    base::Row* row = lane.queue.front();
    if (pace_.distinct_keys && in_flight(lane, *row)) {
      // With one unique index, rows of other keys may go ahead of it.
      if (other_keys_ != 0) {
        break;
      }
      repeats.push_back(row);
      continue;
    }
    lane.keys_in_flight.insert(row->key);
    std::for_each_n(row->other_keys, other_keys_,
                    [&](std::uint64_t key) { lane.keys_in_flight.insert(key); });
    row->state = base::Row::State::sent;
    __builtin_prefetch(row->tuple.data());
    __builtin_prefetch(&row->tuple[row->tuple.size() / 2]);
    __builtin_prefetch(&row->tuple.back());
    rows->push_back(row);
  }
  lane.queue.insert(lane.queue.begin(), repeats.begin(), repeats.end());
  ++lane.batches_in_flight;
  target_.write(number, *rows, [this, &lane, rows](target::Outcome outcome) {
    for (std::size_t index = 0; index < rows->size(); ++index) {
      prefetch_after(index, *rows, lane.keys_in_flight);
      const base::Row* row = (*rows)[index];
      lane.keys_in_flight.erase(row->key);
      std::for_each_n(row->other_keys, other_keys_,
                      [&](std::uint64_t key) { lane.keys_in_flight.erase(key); });
    }
    --lane.batches_in_flight;
    outstanding_ -= rows->size();
    answered_(*rows, std::move(outcome));
  });
}

}  // namespace ttbulk::batch
