#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "ttbulk/reader/record.hpp"
#include "ttbulk/value/spec.hpp"

namespace ttbulk::convert {

// Which convention each column of one file follows, for values such as 1,234 and 03/04/2021.
//
// A column's first value with one reading sets its convention. A value with two readings follows
// that, unless some other value in the column contradicts it. The file is read again only when a
// value calls for it, and only as far as it must be. A stream is judged by the chunks at hand.
// Any thread may call resolve() and leads().
class Survey {
 public:
  // Calls note() for the values of a chunk, in order.
  using Walk = std::function<void(const reader::RecordChunk&)>;

  // A second tally for each field, at `fields` + its number, is for values that are not in the
  // file. Those are judged by the ones before them.
  Survey(std::size_t fields, const reader::Source& source, Walk walk);

  // For the Walk.
  void note(std::size_t field, value::Evidence evidence);

  // Learns from the file's first chunk, which usually spares reading it again.
  void start(const reader::RecordChunk& chunk);

  // How to read a value of `chunk`; nothing if it is ambiguous. `chunk_walked` starts as false for
  // each chunk.
  [[nodiscard]] std::optional<value::Reading> resolve(std::size_t field, value::Evidence evidence,
                                                      const reader::RecordChunk& chunk,
                                                      bool& chunk_walked);

  // Whether the column is known to follow this convention.
  [[nodiscard]] bool leads(std::size_t field, value::Reading reading) const {
    return (tallies_[field].load(std::memory_order_relaxed) & flag_of(reading)) != 0;
  }

 private:
  static constexpr unsigned kFirst = 1;
  static constexpr unsigned kSecond = 2;
  static constexpr unsigned kContested = 4;

  static constexpr unsigned flag_of(value::Reading reading) {
    return reading == value::Reading::first ? kFirst : kSecond;
  }
  [[nodiscard]] bool knows_enough(std::size_t field, value::Evidence evidence) const;

  const reader::Source& source_;
  Walk walk_;
  // Written under the mutex.
  std::vector<std::atomic<unsigned>> tallies_;
  std::atomic<bool> whole_file_walked_ = false;
  std::mutex mutex_;
};

}  // namespace ttbulk::convert
