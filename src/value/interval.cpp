#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "ttbulk/base/text.hpp"
#include "ttbulk/value/cursor.hpp"
#include "value/date_text.hpp"
#include "value/encoders.hpp"

namespace ttbulk::value {
namespace {

// In the order of Tarantool's ids.
enum Part : std::uint8_t {
  years,
  months,
  weeks,
  days,
  hours,
  minutes,
  seconds,
  nanoseconds,
  adjust
};

// Round numbers within what datetime.interval.new takes.
constexpr std::array<std::int64_t, adjust> kLimits = {
    10'000'000,     100'000'000,       500'000'000,         2'000'000'000,
    50'000'000'000, 1'000'000'000'000, 100'000'000'000'000, 2'000'000'000};

constexpr auto kUnits = std::to_array<std::pair<std::string_view, Part>>({
    {"year", years},
    {"y", years},
    {"month", months},
    {"mon", months},
    {"week", weeks},
    {"w", weeks},
    {"day", days},
    {"d", days},
    {"hour", hours},
    {"h", hours},
    {"minute", minutes},
    {"min", minutes},
    {"second", seconds},
    {"sec", seconds},
    {"s", seconds},
    {"nanosecond", nanoseconds},
});

struct Amount {
  std::int64_t sign = 1;
  std::int64_t whole = 0;
  std::int32_t nanos = 0;
};

struct Interval {
  std::array<std::int64_t, adjust> parts{};
  int last = -1;

  // Parts come largest first, each once, and only seconds have a fraction.
  bool add(Part part, const Amount& amount) {
    parts.at(part) += amount.sign * amount.whole;
    parts[nanoseconds] += amount.sign * amount.nanos;
    return std::exchange(last, part) < part && (amount.nanos == 0 || part == seconds);
  }
};

bool scan_amount(Scanner& in, Amount& amount) {
  if (in.take('-')) {
    amount.sign = -amount.sign;
  } else {
    in.take('+');
  }
  const std::string_view digits = in.digits(18);
  amount.whole = to_integer(digits);
  const std::optional<std::int32_t> nanos = in.take('.') ? scan_nanos(in) : 0;
  amount.nanos = nanos.value_or(0);
  return !digits.empty() && nanos;
}

// What follows the P of P1Y2M3W4DT5H6M7.5S.
bool scan_iso(Scanner& in, std::int64_t sign, Interval& interval) {
  bool in_time = false;
  do {
    in_time = in_time || in.take('T');
    Amount amount{.sign = sign};
    const std::string_view letters = in_time ? "HMS" : "YMWD";
    if (!scan_amount(in, amount)) {
      return false;
    }
    const std::size_t place = letters.find(in.peek());
    if (place == letters.npos || !in.take(letters[place]) ||
        !interval.add(static_cast<Part>(place + (in_time ? hours : years)), amount)) {
      return false;
    }
  } while (!in.done());
  return true;
}

// What follows the hours and colon of 04:05:06.5.
bool scan_clock(Scanner& in, const Amount& hour, Interval& interval) {
  Amount minute{.sign = hour.sign};
  Amount second{.sign = hour.sign};
  const auto sixtieths = [&](Amount& amount) {
    return Scanner(in).digits().size() == 2 && scan_amount(in, amount) && amount.whole < 60;
  };
  // 04:05 could be hours and minutes, or minutes and seconds.
  return sixtieths(minute) && in.take(':') && sixtieths(second) && interval.add(hours, hour) &&
         interval.add(minutes, minute) && interval.add(seconds, second);
}

// "+1 years, 2 months" from Tarantool, or "1 year 2 mons -3 days 04:05:06" from PostgreSQL.
bool scan_words(Scanner& in, Interval& interval) {
  do {
    Amount amount;
    if (!scan_amount(in, amount)) {
      return false;
    }
    if (in.take(':')) {
      return scan_clock(in, amount, interval) && in.done();
    }
    in.spaces();
    std::string_view word = in.letters();
    if (word.size() > 3 && (word.back() | 0x20) == 's') {
      word.remove_suffix(1);
    }
    const auto* unit = std::ranges::find_if(
        kUnits, [&](const auto& entry) { return base::equal_ignoring_case(entry.first, word); });
    if (unit == kUnits.end() || !interval.add(unit->second, amount)) {
      return false;
    }
    in.take(',');
    in.spaces();
  } while (!in.done());
  return true;
}

}  // namespace

Problem encode_interval(std::string_view text, base::Buffer& out) {
  Scanner in(text);
  Interval interval;
  const bool negative = in.take("-P");
  if (negative || in.take('P') ? !scan_iso(in, negative ? -1 : 1, interval)
                               : !scan_words(in, interval)) {
    return "expected an interval such as P1Y2M3DT4H, \"1 year 2 months\" or \"3 days 04:05:06\"";
  }

  char body[96] = {1};
  Cursor cursor{body + 1};
  msgpack::packer<Cursor> packer(cursor);
  for (std::uint8_t part = years; part < adjust; ++part) {
    const std::int64_t amount = interval.parts.at(part);
    if (std::abs(amount) > kLimits.at(part)) {
      return "expected a shorter interval";
    }
    if (amount != 0) {
      ++body[0];
      packer.pack_uint8(part).pack_int64(amount);
    }
  }
  // "none", as datetime.interval.new sets it.
  packer.pack_uint8(adjust).pack_uint8(1);
  pack_extension(out, Extension::interval, {body, cursor.at});
  return {};
}

}  // namespace ttbulk::value
