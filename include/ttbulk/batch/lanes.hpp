#pragma once

#include <cstddef>
#include <deque>
#include <functional>

#include "ttbulk/batch/key_set.hpp"
#include "ttbulk/batch/sweep.hpp"
#include "ttbulk/target/target.hpp"

namespace ttbulk::batch {

// Turns queued rows into batches in flight. Each lane keeps the rows of one key in order, and never
// has that key in two batches at once, since batches can overtake each other.
class Lanes {
 public:
  using Answered = std::function<void(target::Rows, target::Outcome)>;

  // With `sorts`, rows of different keys go in the order that suits the server.
  Lanes(target::Target& target, target::Pace pace, bool sorts, Answered answered);

  void enqueue(target::Rows rows);
  // Sends as many batches as the pace allows.
  void send();
  // Takes back the rows that were not sent. With nothing in flight, lanes may change afterwards.
  void withdraw();

  // Rows queued or in flight.
  [[nodiscard]] std::size_t outstanding() const { return outstanding_; }

 private:
  struct Lane {
    Sweep sweep;
    std::deque<base::Row*> queue;
    std::size_t batches_in_flight = 0;
    KeySet keys_in_flight;
  };

  [[nodiscard]] std::size_t next_batch_size(const Lane& lane) const;
  void send_batch(std::size_t number, std::size_t size);
  [[nodiscard]] bool in_flight(const Lane& lane, const base::Row& row) const;

  target::Target& target_;
  target::Pace pace_;
  bool sorts_;
  Answered answered_;
  std::size_t other_keys_;
  std::deque<Lane> lanes_;
  std::size_t outstanding_ = 0;
};

}  // namespace ttbulk::batch
