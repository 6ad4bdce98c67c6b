#include <fmt/format.h>

#include <charconv>
#include <chrono>

#include "database/postgres/values.hpp"

namespace ttbulk::database::postgres {
namespace {

namespace chrono = std::chrono;

// The calendar repeats after so many years, which brings any year within std::chrono's range.
constexpr int kCycle = 400;

// Takes digits, and the separator after them if it is there.
int take_number(std::string_view& text, char separator) {
  int number = 0;
  text = {std::from_chars(text.begin(), text.end(), number).ptr, text.end()};
  text.remove_prefix(text.starts_with(separator) ? 1 : 0);
  return number;
}

// Hours, with minutes and seconds if there are any.
chrono::seconds take_clock(std::string_view& text) {
  const chrono::hours hours(take_number(text, ':'));
  const chrono::minutes minutes(take_number(text, ':'));
  return hours + minutes + chrono::seconds(take_number(text, ':'));
}

void append_shifted(std::string_view text, base::Buffer& out) {
  const bool before_christ = text.ends_with(" BC");
  text.remove_suffix(before_christ ? 3 : 0);
  int year = take_number(text, '-');
  year = before_christ ? 1 - year : year;
  const chrono::month month(static_cast<unsigned>(take_number(text, '-')));
  const chrono::day day(static_cast<unsigned>(take_number(text, ' ')));
  const bool has_time = !text.empty();
  chrono::sys_seconds instant = chrono::sys_days(chrono::year(year % kCycle) / month / day);
  instant += take_clock(text);
  const std::string_view fraction = text.substr(0, text.find_first_of("+-"));
  text.remove_prefix(fraction.size());
  const bool has_zone = !text.empty();
  if (has_zone) {
    std::string_view offset = text.substr(1);
    instant -= take_clock(offset) * (text.front() == '-' ? -1 : 1);
  }

  const auto midnight = chrono::floor<chrono::days>(instant);
  const chrono::year_month_day date(midnight);
  const chrono::hh_mm_ss time(instant - midnight);
  year += static_cast<int>(date.year()) - year % kCycle;
  const std::string_view sign = year < 0 ? "-" : year > 9999 ? "+" : "";
  fmt::memory_buffer printed;
  fmt::format_to(std::back_inserter(printed), "{}{:04}-{:02}-{:02}", sign, std::abs(year),
                 static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  if (has_time) {
    fmt::format_to(std::back_inserter(printed), "T{:02}:{:02}:{:02}{}{}", time.hours().count(),
                   time.minutes().count(), time.seconds().count(), fraction, has_zone ? "Z" : "");
  }
  out.write(printed.data(), printed.size());
}

}  // namespace

void append_moment(std::string_view text, base::Buffer& out) {
  constexpr std::size_t kDateSize = 10;
  constexpr std::size_t kTimestampSize = 19;
  if (text.ends_with("infinity")) {
    out.append(text);
    return;
  }
  const bool in_utc = text.ends_with("+00");
  const std::string_view local = text.substr(0, text.size() - (in_utc ? 3 : 0));
  if (text.find('-') != 4 || text.ends_with('C') ||
      local.find_first_not_of(".0123456789", kTimestampSize) != std::string_view::npos) {
    append_shifted(text, out);
    return;
  }
  out.append(local);
  if (local.size() > kDateSize) {
    out.data()[out.size() - local.size() + kDateSize] = 'T';
  }
  out.append(in_utc ? "Z" : "");
}

}  // namespace ttbulk::database::postgres
