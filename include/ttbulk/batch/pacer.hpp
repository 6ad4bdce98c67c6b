#pragma once

#include <cstddef>
#include <cstdint>

#include "ttbulk/batch/options.hpp"
#include "ttbulk/target/target.hpp"

namespace ttbulk::batch {

// Decides how many rows are under way at once. Rows leave the input in slices; the number starts
// small, so that a bad job stops early, and grows with the rows that were answered.
class Pacer {
 public:
  // The most rows under way, unless one --batch-size is more.
  static constexpr std::size_t kLargestWindow = 131'072;

  Pacer(const target::Target& target, const Options& options,
        const target::Options& target_options);

  [[nodiscard]] const target::Pace& pace() const { return pace_; }

  // The size of the slice to send now, or 0.
  [[nodiscard]] std::size_t next_slice(std::size_t outstanding) const;
  // Whether many rows are under way, to be sorted for the server.
  [[nodiscard]] bool sorts() const { return sorts_; }
  void sent(std::size_t rows);
  void answered(std::size_t rows) { answered_ += rows; }

  // How many rows to announce ahead of those sent. After a crash all of them are in doubt, so with
  // `sparing` it is just enough to keep going.
  [[nodiscard]] std::size_t lead(bool sparing) const;

 private:
  [[nodiscard]] std::size_t window() const;

  const Options& options_;
  target::Pace pace_;
  bool sorts_ = false;
  std::size_t full_slice_;
  std::size_t full_window_;
  std::uint64_t answered_ = 0;
  iproto::Clock::time_point start_ = iproto::Clock::now();
  iproto::Clock::time_point next_turn_ = start_;
};

}  // namespace ttbulk::batch
