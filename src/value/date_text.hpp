#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "value/scanner.hpp"

namespace ttbulk::value {

// The offsets that Tarantool takes, in minutes.
inline constexpr int kLeastOffset = -12 * 60;
inline constexpr int kMostOffset = 14 * 60;

// The parts of a date as the text gives them, not yet checked against the calendar.
struct WrittenDate {
  enum class Order : std::uint8_t {
    sure,
    // Both are numbers before the year; `day` holds the first of them.
    open,
    // The same with dots, which nearly everywhere means that the day comes first.
    dotted,
  };

  int year = 0;
  int month = 1;
  int day = 1;
  int hour = 0;
  int minute = 0;
  int second = 0;
  std::int32_t nanos = 0;
  // In minutes east of UTC.
  std::optional<int> offset;
  std::string_view zone;
  Order order = Order::sure;
  bool short_year = false;
  bool year_first = false;
};

// ISO 8601 and the everyday spellings.
[[nodiscard]] bool scan_date(std::string_view text, WrittenDate& date);

// cctz::parse would hide the offset, drop digits of a fraction and move a leap second.
[[nodiscard]] bool scan_pattern(std::string_view pattern, std::string_view text, WrittenDate& date);
inline constexpr std::string_view kPatternLetters = "YymdejbBhaAHIMSfpzZFTR%";

// +3, +03, +0300 or +03:00, in minutes.
[[nodiscard]] std::optional<int> scan_offset(Scanner& in);

// The digits after a decimal mark, as nanoseconds, if they are no finer than that.
[[nodiscard]] std::optional<std::int32_t> scan_nanos(Scanner& in);

}  // namespace ttbulk::value
