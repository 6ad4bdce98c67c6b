#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ttbulk/value/spec.hpp"

namespace ttbulk::value {

// A number as it was written: digits times ten to the exponent.
struct Number {
  // More than can affect the rounding of a double. A last 1 stands for any that did not fit.
  static constexpr int kMaxDigits = 800;

  bool negative = false;
  // Leading zeros are left out and trailing ones kept, so zero has none.
  int count = 0;
  std::int64_t exponent = 0;
  // With room to append the exponent.
  char digits[kMaxDigits + 32];

  // False if `text` is no number in this notation.
  [[nodiscard]] bool read(std::string_view text, const Notation& notation);

  [[nodiscard]] int trailing_zeros() const;
  [[nodiscard]] bool whole() const { return count == 0 || exponent + trailing_zeros() >= 0; }
  // Of a whole number that fits 64 bits.
  [[nodiscard]] std::optional<std::uint64_t> magnitude() const;
};

// A decimal point and no grouping, as programs write numbers.
[[nodiscard]] const Notation& plain_notation();

[[nodiscard]] Evidence weigh_number(const Spec& spec, std::string_view text);

// Stores `text` as `type`, which is numeric. `spec` gives the scale and the server's limits.
[[nodiscard]] Problem encode_number(const Spec& spec, schema::Type type, std::string_view text,
                                    const Notation& notation, base::Buffer& out);

}  // namespace ttbulk::value
