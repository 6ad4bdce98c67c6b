#include "convert/survey.hpp"

#include <utility>

namespace ttbulk::convert {

using value::Evidence;
using value::Reading;

Survey::Survey(std::size_t fields, const reader::Source& source, Walk walk)
    : source_(source), walk_(std::move(walk)), tallies_(2 * fields) {}

void Survey::note(std::size_t field, Evidence evidence) {
  if (evidence != Evidence::first && evidence != Evidence::second) {
    return;
  }
  const unsigned flag = evidence == Evidence::first ? kFirst : kSecond;
  const unsigned tally = tallies_[field];
  if (tally == 0) {
    tallies_[field] = flag;
  } else if ((tally & (flag | kContested)) == 0) {
    tallies_[field] = tally | kContested;
  }
}

void Survey::start(const reader::RecordChunk& chunk) {
  const std::lock_guard lock(mutex_);
  walk_(chunk);
}

bool Survey::knows_enough(std::size_t field, Evidence evidence) const {
  const unsigned tally = tallies_[field];
  const bool needs_whole_column = evidence == Evidence::either ||
                                  (evidence == Evidence::usually_first && (tally & kSecond) != 0);
  return needs_whole_column ? whole_file_walked_ || (tally & kContested) != 0 : tally != 0;
}

std::optional<Reading> Survey::resolve(std::size_t field, Evidence evidence,
                                       const reader::RecordChunk& chunk, bool& chunk_walked) {
  if (evidence == Evidence::none) {
    return Reading::first;
  }
  const bool unclaimed = tallies_[field] == 0 && evidence != Evidence::either;
  if (!knows_enough(field, evidence) && (!chunk_walked || unclaimed)) {
    const std::lock_guard lock(mutex_);
    const bool in_file = field < tallies_.size() / 2;
    if (in_file && !source_.rescan) {
      if (!std::exchange(chunk_walked, true)) {
        walk_(chunk);
      }
    } else if (in_file && !whole_file_walked_ && !knows_enough(field, evidence)) {
      bool stopped = false;
      source_.rescan([&](const reader::RecordChunk& again) {
        walk_(again);
        stopped = knows_enough(field, evidence);
        return !stopped;
      });
      whole_file_walked_ = !stopped;
    }
    // Whatever is read one way commits the column.
    if (tallies_[field] == 0) {
      note(field, evidence == Evidence::usually_first ? Evidence::first : evidence);
    }
  }

  const unsigned tally = tallies_[field];
  const Reading leading = (tally & kSecond) != 0 ? Reading::second : Reading::first;
  const bool two_readings = evidence == Evidence::either ||
                            (evidence == Evidence::usually_first && leading == Reading::second);
  if (two_readings && (tally == 0 || (tally & kContested) != 0)) {
    return std::nullopt;
  }
  return leading;
}

}  // namespace ttbulk::convert
