#include "ttbulk/batch/pacer.hpp"

#include <algorithm>
#include <numeric>

#include "ttbulk/batch/keyer.hpp"

namespace ttbulk::batch {
namespace {

using iproto::Clock;
using iproto::Seconds;

constexpr std::size_t kFirstSlice = 100;
constexpr std::size_t kSortedSlice = 32'768;
constexpr std::size_t kMostSortedBuckets = 65'536;
constexpr std::size_t kLeastLead = 2000;
constexpr Seconds kLeadTime{0.2};
constexpr Seconds kRateStep{0.05};

// A batch of few buckets needs few references, and touches few pages of the bucket_id index.
// Sorting is safe where rows that can collide always share a bucket.
bool may_sort_by_bucket(const target::Description& target) {
  if (!target.sharding || !target.sharding->function || Keyer::other_key_count(target.space) != 0) {
    return false;
  }
  return std::ranges::all_of(target.sharding->key_fields, [&](std::uint32_t field) {
    using enum schema::Type;
    const schema::Type type = target.space.fields[field].type;
    return (type == unsigned_integer || type == integer || type == string || type == uuid) &&
           std::ranges::any_of(target.space.primary().parts, [&](const schema::KeyPart& part) {
             return part.field == field && !part.collated;
           });
  });
}

}  // namespace

Pacer::Pacer(const target::Target& target, const Options& options, bool rollback_on_error)
    : options_(options),
      pace_(target.description().pace),
      full_slice_(pace_.batch_rows * target.lanes()),
      full_window_(full_slice_ * pace_.depth) {
  if (options.batch_size) {
    // A request per row leaves no batch to size, only the number of requests that are open.
    pace_.batch_rows = target.description().pace.per_row
                           ? std::min(*options.batch_size, pace_.batch_rows)
                           : *options.batch_size;
    full_slice_ = pace_.batch_rows;
    full_window_ = full_slice_ == 1 ? 1 : full_slice_ * pace_.depth;
  } else if (!rollback_on_error && may_sort_by_bucket(target.description())) {
    sorted_buckets_ =
        std::min<std::size_t>(target.description().sharding->bucket_count + 1, kMostSortedBuckets);
    full_slice_ = std::max(full_slice_, kSortedSlice);
    full_window_ = std::max(full_window_, 2 * full_slice_);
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

void Pacer::arrange(std::vector<base::Row*>& slice) {
  if (sorted_buckets_ == 0 || slice.size() <= pace_.batch_rows) {
    return;
  }
  places_.assign(sorted_buckets_ + 1, 0);
  for (const base::Row* row : slice) {
    if (row->own_bucket) {
      return;
    }
    ++places_[row->bucket % kMostSortedBuckets + 1];
  }
  std::partial_sum(places_.begin(), places_.end(), places_.begin());
  unsorted_ = slice;
  for (base::Row* row : unsorted_) {
    slice[places_[row->bucket % kMostSortedBuckets]++] = row;
  }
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
  const std::size_t least = 2 * std::max(window(), options_.batch_size ? full_slice_ : 0);
  if (sparing) {
    return least;
  }
  const double share = std::min(1.0, kLeadTime / (Clock::now() - start_));
  return std::max(
      {least, kLeastLead, static_cast<std::size_t>(static_cast<double>(answered_) * share)});
}

}  // namespace ttbulk::batch
