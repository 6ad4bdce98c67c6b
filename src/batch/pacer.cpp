#include "ttbulk/batch/pacer.hpp"

#include <algorithm>

#include "ttbulk/batch/keyer.hpp"

namespace ttbulk::batch {
namespace {

using iproto::Clock;
using iproto::Seconds;

constexpr std::size_t kFirstSlice = 100;
constexpr std::size_t kSortedSlice = 4096;
constexpr std::size_t kLeastLead = 2000;
constexpr Seconds kLeadTime{0.2};
constexpr Seconds kRateStep{0.05};

}  // namespace

Pacer::Pacer(const target::Target& target, const Options& options,
             const target::Options& target_options)
    : options_(options),
      pace_(target.description().pace),
      full_slice_(pace_.batch_rows * target.lanes()),
      full_window_(full_slice_ * pace_.depth) {
  const target::Description& description = target.description();
  // A replace can free a secondary key for a later row, and nothing in the two rows shows that.
  const bool hidden_order =
      target_options.replace && Keyer::other_key_count(description.space) != 0;
  if (hidden_order && (description.through_lua || description.space.vinyl)) {
    pace_.depth = 1;
  }
  // Keys that cannot be compared all look alike, and would each need a batch. Only vinyl's
  // requests overtake each other; elsewhere a later row wins only if the server fails in mid-batch.
  if (!Keyer::compares_keys(description.space) && !(pace_.per_row && description.space.vinyl)) {
    pace_.distinct_keys = false;
  }
  if (options.batch_size) {
    // A request per row leaves no batch to size, only the number of requests that are open.
    pace_.batch_rows = target.description().pace.per_row
                           ? std::min(*options.batch_size, pace_.batch_rows)
                           : *options.batch_size;
    full_slice_ = pace_.batch_rows;
    full_window_ = full_slice_ == 1 ? 1 : full_slice_ * pace_.depth;
  } else if (!target_options.rollback_on_error && !hidden_order && description.any_order &&
             Keyer::locality_field(description)) {
    sorts_ = true;
    full_slice_ = std::max(full_slice_, kSortedSlice);
    full_window_ = kLargestWindow;
  }
  full_window_ = std::min(full_window_, kLargestWindow);
}

std::size_t Pacer::window() const {
  return std::min<std::uint64_t>(full_window_, std::max<std::uint64_t>(answered_, kFirstSlice));
}

std::size_t Pacer::next_slice(std::size_t outstanding) const {
  std::size_t rows = options_.batch_size
                         ? full_slice_
                         : std::min(full_slice_, std::max(kFirstSlice, window() / 2));
  if (options_.rate_limit) {
    if (Clock::now() < next_turn_) {
      return 0;
    }
    rows = std::clamp<std::size_t>(
        static_cast<std::size_t>(*options_.rate_limit * kRateStep.count()), 1, rows);
  }
  return outstanding == 0 || outstanding + rows <= window() ? rows : 0;
}

void Pacer::sent(std::size_t rows) {
  if (options_.rate_limit) {
    // A pause earns no burst afterwards.
    const auto step = std::chrono::duration_cast<Clock::duration>(kRateStep);
    next_turn_ = std::max(next_turn_, Clock::now() - step) +
                 std::chrono::duration_cast<Clock::duration>(
                     Seconds(static_cast<double>(rows) / *options_.rate_limit));
  }
}

std::size_t Pacer::lead(bool sparing) const {
  if (options_.rate_limit && *options_.rate_limit * kLeadTime.count() < kLeastLead) {
    return 2 + static_cast<std::size_t>(*options_.rate_limit * kLeadTime.count());
  }
  const std::size_t least = 2 * std::max(window(), options_.batch_size ? full_slice_ : 0);
  if (sparing) {
    return least;
  }
  const double share = std::min(1.0, kLeadTime / (Clock::now() - start_));
  return std::max(
      {least, kLeastLead, static_cast<std::size_t>(static_cast<double>(answered_) * share)});
}

}  // namespace ttbulk::batch
