#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ttbulk/base/unpacker.hpp"

// Tarantool's msgpack extensions, decoded. Each reader gives nothing for any other token, and for
// data that a server would refuse.
namespace ttbulk::value {

struct StoredDecimal {
  static constexpr std::size_t kMaxDigits = 78;

  bool negative = false;
  std::int32_t scale = 0;
  std::size_t count = 0;
  std::array<char, kMaxDigits> buffer;

  // Without leading zeros, but at least one.
  [[nodiscard]] std::string_view digits() const { return {buffer.data(), count}; }
};

struct StoredDatetime {
  std::int64_t seconds = 0;
  std::int32_t nanos = 0;
  // In minutes east of UTC.
  std::int16_t offset = 0;
  // Tarantool's number for a named zone, or 0.
  std::int16_t zone = 0;
};

// Years, months, weeks, days, hours, minutes, seconds, nanoseconds, and how month ends adjust.
using StoredInterval = std::array<std::int64_t, 9>;

[[nodiscard]] std::optional<StoredDecimal> read_decimal(const base::Token& token);
[[nodiscard]] std::optional<StoredDatetime> read_datetime(const base::Token& token);
[[nodiscard]] std::optional<StoredInterval> read_interval(const base::Token& token);
[[nodiscard]] bool is_uuid(const base::Token& token);

}  // namespace ttbulk::value
