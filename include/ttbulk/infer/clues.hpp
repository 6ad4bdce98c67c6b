#pragma once

#include <cstdint>
#include <string_view>

#include "ttbulk/base/unpacker.hpp"
#include "ttbulk/value/spec.hpp"

namespace ttbulk::infer {

// How one file's text would be read by a field that is no string.
struct TextRules {
  // Of the types `number` and `datetime`.
  value::Spec numbers;
  value::Spec dates;
  // The text that such a field takes for null even in quotes, if any.
  std::optional<std::string> null_marker;
  // Elsewhere `1,5` may as well be a list.
  bool comma_is_decimal = false;
  // The command line named the separators, so `1 234` is a whole number.
  bool groups_are_known = false;
  // A value with two readings can wait for a later one to settle its column.
  bool looks_ahead = true;
};

// What a column's values have shown so far. The order in which they come does not matter.
class Clues {
 public:
  // A value whose type its spelling must tell.
  void add_text(std::string_view text, const TextRules& rules) {
    if ((seen_ & kText) == 0) {
      seen_ |= classify(text, rules);
    }
  }
  // Null, or a value that has a type of its own.
  void add_typed(const base::Token& token);

  // More values of the same file.
  void add(const Clues& more) { seen_ |= more.seen_; }
  // All the values of another file, which must settle its own ambiguous ones.
  void add_file(const Clues& file);

  // The narrowest type that takes every value and changes none.
  [[nodiscard]] schema::Type type(schema::Version server) const;
  // Whether a field of that type gets a null.
  [[nodiscard]] bool has_null(schema::Type type) const;
  // What would give a type to values that are strings only for having two readings, or nothing.
  [[nodiscard]] std::string_view settling_flag() const;
  // Whether values that differ as they came also differ as keys of that type.
  [[nodiscard]] bool has_one_spelling(schema::Type type) const;
  [[nodiscard]] bool has_value() const { return (seen_ & ~kNull) != 0; }
  [[nodiscard]] value::Reading reading() const {
    return (seen_ & kSecond) != 0 ? value::Reading::second : value::Reading::first;
  }

 private:
  using Bits = std::uint32_t;

  static constexpr Bits kNull = 1U << 0U;
  // Text in a string field, and null in any other.
  static constexpr Bits kBlank = 1U << 1U;
  static constexpr Bits kText = 1U << 2U;
  static constexpr Bits kBoolean = 1U << 3U;
  static constexpr Bits kUuid = 1U << 4U;
  static constexpr Bits kDate = 1U << 5U;
  static constexpr Bits kNatural = 1U << 6U;
  static constexpr Bits kNegative = 1U << 7U;
  static constexpr Bits kDouble = 1U << 8U;
  // Only a decimal keeps its digits.
  static constexpr Bits kDecimal = 1U << 9U;
  // No decimal is as large or as small.
  static constexpr Bits kBeyondDecimal = 1U << 10U;
  static constexpr Bits kBinary = 1U << 11U;
  static constexpr Bits kInterval = 1U << 12U;
  static constexpr Bits kArray = 1U << 13U;
  static constexpr Bits kMap = 1U << 14U;
  static constexpr Bits kOther = 1U << 15U;
  // Some value that is no string has a type of its own, and some is only spelled as one.
  static constexpr Bits kTyped = 1U << 16U;
  static constexpr Bits kSpelled = 1U << 17U;
  // The conventions that values need; whether one has a single reading, and whether one has two.
  static constexpr Bits kFirst = 1U << 18U;
  static constexpr Bits kSecond = 1U << 19U;
  static constexpr Bits kSure = 1U << 20U;
  static constexpr Bits kUnsure = 1U << 21U;
  // In some file, none has a single one.
  static constexpr Bits kUnsettled = 1U << 22U;
  // A whole number is not written as it would print.
  static constexpr Bits kRespelled = 1U << 23U;

  [[nodiscard]] Bits classify(std::string_view text, const TextRules& rules) const;
  // Each gives 0 for text that is not of its kind.
  [[nodiscard]] Bits classify_plain_number(std::string_view text, const TextRules& rules) const;
  [[nodiscard]] Bits classify_number(std::string_view text, const TextRules& rules) const;
  [[nodiscard]] static Bits classify_date(std::string_view text, const TextRules& rules);
  [[nodiscard]] schema::Type number_type() const;

  Bits seen_ = 0;
};

}  // namespace ttbulk::infer
