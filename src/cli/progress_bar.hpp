#pragma once

#include <chrono>

#include "ttbulk/job/import.hpp"

namespace ttbulk::cli {

// The live line on stderr. It shows only on a terminal, and goes with this object.
class ProgressBar {
 public:
  explicit ProgressBar(bool wanted);
  ~ProgressBar();

  [[nodiscard]] bool shown() const { return shown_; }
  [[nodiscard]] job::Observer observer() { return std::bind_front(&ProgressBar::update, this); }

 private:
  using Clock = std::chrono::steady_clock;

  void update(const ledger::Counters& counters, double fraction);

  bool shown_;
  bool coloured_;
  Clock::time_point drawn_;
  // Rates count from the first update, which leaves out the rows that a resume passes over.
  Clock::time_point start_;
  double start_fraction_ = 0;
  std::uint64_t rows_ = 0;
};

}  // namespace ttbulk::cli
