#pragma once

#include <cctz/time_zone.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ttbulk/value/spec.hpp"

namespace ttbulk::value {

struct Moment {
  // Since 1970, in UTC.
  std::int64_t seconds = 0;
  std::int32_t nanos = 0;
  // In minutes east of UTC, if the text or the zone gave one.
  std::optional<std::int16_t> offset;
};

// One way to write a date.
struct DateForm {
  enum class Kind : std::uint8_t { everyday, iso, day_first, month_first, pattern, unix_time };

  Kind kind = Kind::everyday;
  // In strftime's notation.
  std::string pattern;
  // A unit of Unix time is ten to this power nanoseconds.
  int unit = 9;

  // Throws base::UsageError.
  [[nodiscard]] static DateForm named(std::string_view name);
};

// How a column's dates are read, and written to a field that is no datetime.
struct DateStyle {
  DateForm input;
  // For a time without an offset, and for output.
  cctz::time_zone zone = cctz::utc_time_zone();
  std::optional<DateForm> output;

  // This style, changed by "[form][@zone][>form]". Throws base::UsageError.
  [[nodiscard]] DateStyle with(std::string_view format) const;
};

// Takes an IANA name or an offset such as +03:00. Throws base::UsageError.
[[nodiscard]] cctz::time_zone load_zone(std::string_view name);

[[nodiscard]] Evidence weigh_date(const DateStyle& style, std::string_view text);
[[nodiscard]] Problem read_date(const DateStyle& style, std::string_view text, Reading reading,
                                Moment& moment);

// As a datetime, or in the output form of `style` for a string or number type.
[[nodiscard]] Problem encode_moment(const Spec& spec, const DateStyle& style, const Moment& moment,
                                    base::Buffer& out);

}  // namespace ttbulk::value
