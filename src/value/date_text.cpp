#include "value/date_text.hpp"

#include <cctz/civil_time.h>

#include <algorithm>
#include <array>
#include <span>

#include "ttbulk/base/text.hpp"

namespace ttbulk::value {
namespace {

constexpr std::array<std::string_view, 12> kMonths = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

bool number(Scanner& in, std::size_t least, std::size_t most, int& value) {
  const std::string_view digits = in.digits(most);
  value = static_cast<int>(to_integer(digits));
  return digits.size() >= least;
}

// Takes one of `words`, or at least three letters of it. Returns its place from 1, or 0.
int word(Scanner& in, std::span<const std::string_view> words) {
  Scanner ahead = in;
  const std::string_view letters = ahead.letters();
  for (std::size_t place = 0; place < words.size() && !letters.empty(); ++place) {
    const std::string_view start = words[place].substr(0, std::max<std::size_t>(letters.size(), 3));
    if (base::equal_ignoring_case(letters, start)) {
      in = ahead;
      return static_cast<int>(place) + 1;
    }
  }
  return 0;
}

bool month_name(Scanner& in, WrittenDate& date) {
  const int month = word(in, kMonths);
  date.month = month != 0 ? month : date.month;
  return month != 0;
}

void set_short_year(WrittenDate& date) { date.year += date.year < 70 ? 2000 : 1900; }

bool year(Scanner& in, WrittenDate& date) {
  const std::string_view digits = in.digits(4);
  date.year = static_cast<int>(to_integer(digits));
  date.short_year = digits.size() == 2;
  if (date.short_year) {
    set_short_year(date);
  }
  return date.short_year || digits.size() == 4;
}

// The punctuation and spaces around a month's name.
void gap(Scanner& in) {
  if (!in.take('-') && !in.take('/')) {
    in.take('.');
    in.take(',');
    in.spaces();
  }
}

void ordinal_suffix(Scanner& in) {
  constexpr std::array<std::string_view, 4> kSuffixes = {"st", "nd", "rd", "th"};
  word(in, kSuffixes);
}

// False if there is an AM or PM that the hour does not fit.
bool meridiem(Scanner& in, WrittenDate& date) {
  constexpr std::array<std::string_view, 2> kHalves = {"am", "pm"};
  Scanner ahead = in;
  ahead.spaces();
  ahead.take("\u202f");
  const int half = word(ahead, kHalves);
  if (half == 0) {
    return true;
  }
  in = ahead;
  const bool fits = date.hour >= 1 && date.hour <= 12;
  date.hour = date.hour % 12 + (half - 1) * 12;
  return fits;
}

bool nanos(Scanner& in, WrittenDate& date) {
  const std::optional<std::int32_t> value = scan_nanos(in);
  date.nanos = value.value_or(0);
  return value.has_value();
}

bool clock(Scanner& in, WrittenDate& date) {
  if (!number(in, 1, 2, date.hour)) {
    return false;
  }
  const bool colons = in.take(':');
  if (colons || is_digit(in.peek())) {
    if (!number(in, 2, 2, date.minute)) {
      return false;
    }
    if (colons ? in.take(':') : is_digit(in.peek())) {
      if (!number(in, 2, 2, date.second) || ((in.take('.') || in.take(',')) && !nanos(in, date))) {
        return false;
      }
    }
  }
  return meridiem(in, date);
}

// An IANA name such as Europe/Paris. Abbreviations such as CST stand for several zones.
bool zone_name(Scanner& in, std::string_view& name) {
  Scanner ahead = in;
  if (ahead.letters().empty() || ahead.peek() != '/') {
    return false;
  }
  while (ahead.take('/') || ahead.take('_') || ahead.take('-') || ahead.take('+') ||
         !ahead.letters().empty() || !ahead.digits().empty()) {
  }
  name = in.rest().substr(0, in.rest().size() - ahead.rest().size());
  in = ahead;
  return name.size() < 64;
}

// What Java, JavaScript and Go put after an offset: [Europe/Paris], (Central European Time), CET.
bool zone_remark(Scanner& in) {
  std::string_view name;
  if (in.take('[')) {
    return zone_name(in, name) && in.take(']');
  }
  if (in.take(" (")) {
    while (!in.letters().empty() && in.spaces()) {
    }
    return in.take(')');
  }
  name = in.take(' ') ? in.letters() : "";
  return name.size() >= 3 && name.size() <= 5 &&
         std::ranges::all_of(name, [](char c) { return c <= 'Z'; });
}

bool zone(Scanner& in, WrittenDate& date) {
  if (zone_name(in, date.zone)) {
    return true;
  }
  if (in.take('Z') || in.take('z')) {
    date.offset = 0;
    return true;
  }
  if (in.take("UTC") || in.take("GMT")) {
    date.offset = 0;
  }
  if (in.peek() == '+' || in.peek() == '-') {
    date.offset = scan_offset(in);
    if (Scanner ahead = in; zone_remark(ahead)) {
      in = ahead;
    }
  }
  return date.offset.has_value();
}

// For a day that is counted from the start of the year.
bool set_day(WrittenDate& date, cctz::civil_day day, cctz::civil_day decides_year) {
  const bool fits = decides_year.year() == date.year;
  date.year = static_cast<int>(day.year());
  date.month = day.month();
  date.day = day.day();
  return fits;
}

bool day_of_year(Scanner& in, WrittenDate& date) {
  int count = 0;
  if (!number(in, 1, 3, count)) {
    return false;
  }
  const cctz::civil_day day(date.year, 1, count);
  return set_day(date, day, day);
}

bool week_date(Scanner& in, WrittenDate& date) {
  int week = 0;
  int weekday = 0;
  if (!number(in, 2, 2, week)) {
    return false;
  }
  in.take('-');
  if (!number(in, 1, 1, weekday) || weekday < 1 || weekday > 7) {
    return false;
  }
  // A week belongs to the year of its Thursday.
  const cctz::civil_day thursday =
      cctz::next_weekday(cctz::civil_day(date.year, 1, 0), cctz::weekday::thursday) +
      (week - 1) * 7;
  return set_day(date, thursday + (weekday - 4), thursday);
}

// ISO 8601's form for the years before 0 and after 9999, as far as Tarantool's datetime reaches.
bool expanded_year(Scanner& in, WrittenDate& date) {
  constexpr int kMostYears = 5'879'609;
  const bool negative = in.take('-');
  date.year_first = true;
  if (!(negative || in.take('+')) || !number(in, 4, 7, date.year) || date.year > kMostYears) {
    return false;
  }
  date.year = negative ? -date.year : date.year;
  return in.take('-') && number(in, 2, 2, date.month) && in.take('-') &&
         number(in, 2, 2, date.day) && !is_digit(in.peek());
}

bool year_first(Scanner& in, WrittenDate& date) {
  date.year_first = true;
  number(in, 4, 4, date.year);
  if (is_digit(in.peek())) {
    return number(in, 2, 2, date.month) && number(in, 2, 2, date.day);
  }
  if (in.take('W') || in.take("-W")) {
    return week_date(in, date);
  }
  const char separator = in.peek();
  if (!in.take('-') && !in.take('/') && !in.take('.')) {
    return false;
  }
  if (separator == '-' && Scanner(in).digits().size() == 3) {
    return day_of_year(in, date);
  }
  return (number(in, 1, 2, date.month) || month_name(in, date)) && in.take(separator) &&
         number(in, 1, 2, date.day) && !is_digit(in.peek());
}

bool number_first(Scanner& in, WrittenDate& date) {
  number(in, 1, 2, date.day);
  ordinal_suffix(in);
  const char separator = in.peek();
  gap(in);
  if (month_name(in, date)) {
    gap(in);
  } else if ((separator == '.' || separator == '/' || separator == '-') &&
             number(in, 1, 2, date.month) && in.take(separator)) {
    in.spaces();
    date.order = separator == '.' ? WrittenDate::Order::dotted : WrittenDate::Order::open;
  } else {
    return false;
  }
  return year(in, date) && !is_digit(in.peek());
}

bool name_first(Scanner& in, WrittenDate& date) {
  gap(in);
  if (!number(in, 1, 2, date.day) || is_digit(in.peek())) {
    return false;
  }
  ordinal_suffix(in);
  gap(in);
  // date(1) puts the year after the time.
  if (Scanner ahead = in; ahead.digits().size() == 2 && ahead.take(':')) {
    return clock(in, date) && in.spaces() &&
           (is_digit(in.peek()) || (zone(in, date) && in.spaces())) && year(in, date) && in.done();
  }
  return year(in, date) && !is_digit(in.peek());
}

bool pattern_steps(std::string_view pattern, Scanner& in, WrittenDate& date);

bool pattern_step(char letter, Scanner& in, WrittenDate& date) {
  switch (letter) {
    case 'Y':
      return number(in, 4, 4, date.year);
    case 'y':
      return number(in, 2, 2, date.year) && (set_short_year(date), true);
    case 'm':
      return number(in, 1, 2, date.month);
    case 'e':
      in.spaces();
      [[fallthrough]];
    case 'd':
      return number(in, 1, 2, date.day);
    case 'j':
      return day_of_year(in, date);
    case 'b':
    case 'B':
    case 'h':
      return month_name(in, date);
    case 'a':
    case 'A':
      return word(in, kWeekdays) != 0;
    case 'H':
    case 'I':
      return number(in, 1, 2, date.hour);
    case 'M':
      return number(in, 2, 2, date.minute);
    case 'S':
      return number(in, 2, 2, date.second);
    case 'f':
      return nanos(in, date);
    case 'p':
      return is_letter(in.peek()) && meridiem(in, date);
    case 'z':
    case 'Z':
      return zone(in, date);
    case 'F':
      return pattern_steps("%Y-%m-%d", in, date);
    case 'T':
      return pattern_steps("%H:%M:%S", in, date);
    case 'R':
      return pattern_steps("%H:%M", in, date);
    default:
      return in.take(letter);
  }
}

bool pattern_steps(std::string_view pattern, Scanner& in, WrittenDate& date) {
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char c = pattern[at];
    if (c == '%') {
      // In "%Y%m%d", 2021111 could be January or November.
      const bool packed = at >= 2 && pattern[at - 2] == '%' &&
                          std::string_view("mdH").contains(pattern[at + 1]) &&
                          std::string_view("YymdH").contains(pattern[at - 1]);
      if ((packed && Scanner(in).digits().size() < 2) || !pattern_step(pattern[++at], in, date)) {
        return false;
      }
    } else if (c == 'Z' && at + 1 == pattern.size() ? !zone(in, date) : !in.take(c)) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::optional<int> scan_offset(Scanner& in) {
  const bool west = in.take('-');
  int hours = 0;
  int minutes = 0;
  if ((!west && !in.take('+')) || !number(in, 1, 2, hours) ||
      ((in.take(':') || is_digit(in.peek())) && !number(in, 2, 2, minutes)) || minutes > 59) {
    return std::nullopt;
  }
  return (west ? -1 : 1) * (hours * 60 + minutes);
}

std::optional<std::int32_t> scan_nanos(Scanner& in) {
  const std::string_view digits = in.digits(9);
  if (digits.empty() || in.digits().find_first_not_of('0') != std::string_view::npos) {
    return std::nullopt;
  }
  auto value = static_cast<std::int32_t>(to_integer(digits));
  for (std::size_t place = digits.size(); place < 9; ++place) {
    value *= 10;
  }
  return value;
}

bool scan_date(std::string_view text, WrittenDate& date) {
  Scanner in(text);
  if (word(in, kWeekdays) != 0) {
    gap(in);
  }
  const std::size_t digits = Scanner(in).digits().size();
  if (in.peek() == '-' || in.peek() == '+') {
    if (!expanded_year(in, date)) {
      return false;
    }
  } else if (digits == 0) {
    if (!month_name(in, date) || !name_first(in, date)) {
      return false;
    }
  } else if (digits <= 2) {
    if (!number_first(in, date)) {
      return false;
    }
    // Ten or thirteen digits are more likely a Unix time than a date with an hour.
  } else if ((digits != 4 && digits != 8 && digits != 14) || !year_first(in, date)) {
    return false;
  }
  if (in.done()) {
    return true;
  }

  if (!in.take('T') && !in.take('t') && !in.take('_') && (date.short_year || !in.take(':'))) {
    in.take(',');
    in.spaces();
    in.take("at ");
  }
  if (!clock(in, date)) {
    return false;
  }
  in.spaces();
  return in.done() || (zone(in, date) && in.done());
}

bool scan_pattern(std::string_view pattern, std::string_view text, WrittenDate& date) {
  Scanner in(text);
  return pattern_steps(pattern, in, date) && in.done();
}

}  // namespace ttbulk::value
