#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "ttbulk/base/buffer.hpp"
#include "ttbulk/convert/options.hpp"
#include "ttbulk/reader/options.hpp"
#include "ttbulk/reader/record.hpp"
#include "ttbulk/schema/space.hpp"

namespace ttbulk::convert {

// Why a record gave no tuple.
struct Fault {
  enum class Kind : std::uint8_t {
    unparsed,
    unconverted,
    // Dropped on purpose, which is no error.
    filtered,
  };

  std::uint32_t record;
  Kind kind;
  // Names the field, the value and what was expected.
  std::string reason;
};

// The outcome of each record of a RecordChunk.
struct TupleChunk {
  // msgpack arrays, back to back, with integers in their shortest form. A field that is filled when
  // null is present, as nil.
  base::Buffer bytes;
  // Where each record's tuple ends. A record with a fault has an empty one.
  std::vector<std::uint32_t> ends;
  // In record order, the reader's included.
  std::vector<Fault> faults;
};

// What generated values derive from. It stays the same when a job is resumed.
struct Stamp {
  std::chrono::system_clock::time_point start;
  std::uint64_t seed = 0;
};

// What feeds one field.
struct Supply {
  std::optional<std::uint32_t> column;
  // The column's, if it has one.
  std::string name;
  // What --set gave.
  std::optional<std::string> constant;
};

// How the records of one file become tuples.
class Plan {
 public:
  virtual ~Plan() = default;

  // Refills `tuples`. Several threads may call this at once, unless Converter::sequential().
  virtual void convert(const reader::RecordChunk& records, TupleChunk& tuples) const = 0;

  // Which column or constant feeds each field, such as "id=1,name=3". Progress is bound to it.
  [[nodiscard]] virtual std::string mapping() const = 0;
  // The same for people: one for each field.
  [[nodiscard]] virtual std::vector<Supply> supplies() const { return {}; }
};

class Converter {
 public:
  // Throws if the options make no sense for this space.
  Converter(schema::Space space, Options options, Stamp stamp);
  ~Converter();

  [[nodiscard]] reader::Hints hints() const;

  // Takes every chunk, in input order, from one thread at a time. Throws if the chunk's file cannot
  // be matched to the space.
  [[nodiscard]] std::shared_ptr<const Plan> plan_for(const reader::RecordChunk& chunk);

  // Whether one thread must convert every chunk, in order, as a script with state needs.
  [[nodiscard]] bool sequential() const;

  // The fields to which another Stamp would give other values.
  [[nodiscard]] std::vector<std::uint32_t> generated_fields() const;
  // Whether another Stamp would give the same record another primary key.
  [[nodiscard]] bool generates_keys() const;

  // Called once, after the last chunk was converted.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ttbulk::convert
