#include "ttbulk/value/date.hpp"

#include <fmt/format.h>

#include "ttbulk/base/packer.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/value/cursor.hpp"
#include "ttbulk/value/number.hpp"
#include "value/date_text.hpp"

namespace ttbulk::value {
namespace {

using Kind = DateForm::Kind;
using Order = WrittenDate::Order;
using Instant = cctz::time_point<cctz::seconds>;
__extension__ using Wide = __int128;

constexpr std::int64_t kNanosPerSecond = 1'000'000'000;
// The years 0 to 9999.
constexpr std::int64_t kFirstSecond = -62'167'219'200;
constexpr std::int64_t kLastSecond = 253'402'300'799;

// Old local mean times have offsets that Tarantool cannot hold. The instant is kept, in UTC.
std::int16_t offset_at(const cctz::time_zone& zone, std::int64_t seconds) {
  const int offset = zone.lookup(Instant(cctz::seconds(seconds))).offset;
  const bool fits = offset % 60 == 0 && offset / 60 >= kLeastOffset && offset / 60 <= kMostOffset;
  return static_cast<std::int16_t>(fits ? offset / 60 : 0);
}

Problem read_unix_time(std::string_view text, int unit, Moment& moment) {
  Number number;
  if (!number.read(text, plain_notation())) {
    return "expected a Unix time";
  }
  number.exponent += unit;
  if (!number.whole()) {
    return "expected a time no finer than a nanosecond";
  }
  constexpr std::int64_t kFarTooManyDigits = 30;
  Wide nanos = 0;
  for (std::int64_t place = 0; place < std::min(number.count + number.exponent, kFarTooManyDigits);
       ++place) {
    nanos = nanos * 10 + (place < number.count ? number.digits[place] - '0' : 0);
  }
  nanos = number.negative ? -nanos : nanos;
  const Wide seconds = nanos / kNanosPerSecond - (nanos % kNanosPerSecond < 0 ? 1 : 0);
  if (seconds < kFirstSecond || seconds > kLastSecond) {
    return "expected a Unix time within the years 0 to 9999; check its unit (s, ms, us or ns)";
  }
  moment = {.seconds = static_cast<std::int64_t>(seconds),
            .nanos = static_cast<std::int32_t>(nanos - seconds * kNanosPerSecond)};
  return {};
}

Problem place_in_zone(const cctz::time_zone& zone, cctz::civil_second civil, Moment& moment) {
  const cctz::time_zone::civil_lookup found = zone.lookup(civil);
  if (found.kind != cctz::time_zone::civil_lookup::UNIQUE) {
    return fmt::format(
        "clocks in {} {} this time; add its offset, or give one to --timezone", zone.name(),
        found.kind == cctz::time_zone::civil_lookup::SKIPPED ? "skipped" : "repeated");
  }
  moment.seconds = found.pre.time_since_epoch().count();
  moment.offset = offset_at(zone, moment.seconds);
  return {};
}

Problem settle(const WrittenDate& date, const cctz::time_zone& usual_zone, Moment& moment) {
  const cctz::civil_day day(date.year, date.month, date.day);
  if (day.month() != date.month || day.day() != date.day) {
    return "the calendar has no such day";
  }
  const bool end_of_day = date.hour == 24 && date.minute + date.second + date.nanos == 0;
  if ((date.hour > 23 && !end_of_day) || date.minute > 59 || date.second > 59) {
    return "expected a time of day from 00:00:00 to 23:59:59";
  }
  const cctz::civil_second civil =
      cctz::civil_second(day) + (date.hour * 3600 + date.minute * 60 + date.second);
  moment.nanos = date.nanos;

  if (!date.zone.empty()) {
    thread_local std::string last_name;
    thread_local cctz::time_zone last_zone;
    if (date.zone != last_name) {
      last_name = date.zone;
      if (!cctz::load_time_zone(last_name, &last_zone)) {
        last_name.clear();
        return "its time zone is not known";
      }
    }
    return place_in_zone(last_zone, civil, moment);
  }
  if (!date.offset && usual_zone != cctz::utc_time_zone()) {
    return place_in_zone(usual_zone, civil, moment);
  }
  const int offset = date.offset.value_or(0);
  if (offset < kLeastOffset || offset > kMostOffset) {
    return "expected an offset from -12:00 to +14:00";
  }
  moment.seconds = civil - cctz::civil_second(1970, 1, 1) - offset * 60;
  moment.offset = static_cast<std::int16_t>(offset);
  return {};
}

Problem unreadable(const DateForm& form, std::string_view text) {
  if (form.kind == Kind::pattern) {
    return fmt::format("expected a date written as {}", base::quoted(form.pattern));
  }
  if (Number number; number.read(text, plain_notation())) {
    return "expected a date; for a Unix time, name its unit with --date-format=s, ms, us or ns";
  }
  return "expected a date such as 2021-06-15 or 2021-06-15T09:30:00+02:00; for another form, see "
         "--date-format";
}

void pack_datetime(const Moment& moment, std::int16_t offset, base::Buffer& out) {
  const struct {
    std::uint64_t seconds;
    std::uint32_t nanos;
    std::uint16_t offset;
    std::uint16_t zone_index;
  } body{htole64(static_cast<std::uint64_t>(moment.seconds)),
         htole32(static_cast<std::uint32_t>(moment.nanos)),
         htole16(static_cast<std::uint16_t>(offset)), 0};
  const std::size_t size = moment.nanos == 0 && offset == 0 ? sizeof body.seconds : sizeof body;
  pack_extension(out, Extension::datetime, {reinterpret_cast<const char*>(&body), size});
}

// With no more places than it needs.
std::string print_unix_time(const Moment& moment, int unit) {
  const Wide nanos = Wide{moment.seconds} * kNanosPerSecond + moment.nanos;
  std::string text =
      fmt::format("{}{:0{}}", nanos < 0 ? "-" : "", nanos < 0 ? -nanos : nanos, unit + 1);
  text.insert(text.size() - static_cast<std::size_t>(unit), ".");
  text.resize(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) {
    text.pop_back();
  }
  return text;
}

std::string print_date(const Moment& moment, const DateForm& form, const cctz::time_zone& zone) {
  if (form.kind == Kind::unix_time) {
    return print_unix_time(moment, form.unit);
  }
  static const std::string in_utc = "%E4Y-%m-%dT%H:%M:%E*SZ";
  static const std::string with_offset = "%E4Y-%m-%dT%H:%M:%E*S%Ez";
  const Instant instant{cctz::seconds(moment.seconds)};
  // cctz::format takes nanoseconds in 64 bits, which reach only from 1678 to 2262.
  const cctz::detail::femtoseconds fraction = std::chrono::nanoseconds(moment.nanos);
  if (form.kind == Kind::pattern) {
    return cctz::detail::format(form.pattern, instant, fraction, zone);
  }
  return offset_at(zone, moment.seconds) == 0
             ? cctz::detail::format(in_utc, instant, fraction, cctz::utc_time_zone())
             : cctz::detail::format(with_offset, instant, fraction, zone);
}

}  // namespace

Evidence weigh_date(const DateStyle& style, std::string_view text) {
  WrittenDate date;
  if (style.input.kind != Kind::everyday || Scanner(text).digits().size() > 2 ||
      !scan_date(text, date) || date.order == Order::sure || date.short_year ||
      date.day == date.month || std::min(date.day, date.month) == 0 ||
      std::min(date.day, date.month) > 12 || std::max(date.day, date.month) > 31) {
    return Evidence::none;
  }
  if (date.day > 12 || date.month > 12) {
    return date.day > 12 ? Evidence::first : Evidence::second;
  }
  return date.order == Order::dotted ? Evidence::usually_first : Evidence::either;
}

Problem read_date(const DateStyle& style, std::string_view text, Reading reading, Moment& moment) {
  const DateForm& form = style.input;
  if (form.kind == Kind::unix_time) {
    return read_unix_time(text, form.unit, moment);
  }
  WrittenDate date;
  if (form.kind == Kind::pattern ? !scan_pattern(form.pattern, text, date)
                                 : !scan_date(text, date)) {
    return unreadable(form, text);
  }
  if (form.kind == Kind::iso && !date.year_first) {
    return "expected an ISO 8601 date, such as 2021-06-15";
  }
  if (date.short_year && form.kind == Kind::everyday) {
    return "ambiguous, as its year has two digits; settle it with --date-format=dmy, mdy or a "
           "pattern such as YY-MM-DD";
  }
  const bool month_first =
      form.kind == Kind::everyday ? reading == Reading::second : form.kind == Kind::month_first;
  if (date.order != Order::sure && month_first) {
    std::swap(date.day, date.month);
  }
  return settle(date, style.zone, moment);
}

Problem encode_moment(const Spec& spec, const DateStyle& style, const Moment& moment,
                      base::Buffer& out) {
  if (spec.type == schema::Type::datetime) {
    pack_datetime(moment, moment.offset ? *moment.offset : offset_at(style.zone, moment.seconds),
                  out);
    return {};
  }
  const bool numeric = is_numeric(spec.type);
  const DateForm usual{.kind = numeric ? Kind::unix_time : Kind::iso};
  const std::string text = print_date(moment, style.output ? *style.output : usual, style.zone);
  if (!numeric) {
    base::pack_string(out, text);
    return {};
  }
  const Problem problem = encode_number(spec, spec.type, text, plain_notation(), out);
  return problem.empty()
             ? problem
             : fmt::format("it becomes {}, but {}; choose its form in --fields, as in at:date:>ms",
                           base::quoted(text), problem);
}

}  // namespace ttbulk::value
