#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/value/date.hpp"
#include "value/date_text.hpp"

namespace ttbulk::value {
namespace {

using Kind = DateForm::Kind;

struct NamedForm {
  std::string_view name;
  Kind kind;
  int unit = 9;
};

constexpr auto kForms = std::to_array<NamedForm>({
    {"iso", Kind::iso},
    {"iso8601", Kind::iso},
    {"dmy", Kind::day_first},
    {"mdy", Kind::month_first},
    {"unix", Kind::unix_time},
    {"s", Kind::unix_time},
    {"ms", Kind::unix_time, 6},
    {"us", Kind::unix_time, 3},
    {"\u00b5s", Kind::unix_time, 3},
    {"ns", Kind::unix_time, 0},
});

// Longer tokens come first.
constexpr auto kTokens = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"YYYY", "%Y"},
    {"YY", "%y"},
    {"MMMM", "%B"},
    {"MMM", "%b"},
    {"MM", "%m"},
    {"MI", "%M"},
    {"DD", "%d"},
    {"HH", "%H"},
    {"SSSSSSSSS", "%f"},
    {"SSSSSS", "%f"},
    {"SSS", "%f"},
    {"SS", "%S"},
});

[[noreturn]] void refuse_form(std::string_view name, std::string_view problem) {
  throw base::UsageError(fmt::format(
      "date format {} {}; use iso, dmy, mdy, s, ms, us, ns, or a pattern such as DD.MM.YYYY or "
      "%d.%m.%Y",
      base::quoted(name), problem));
}

// DD.MM.YYYY to %d.%m.%Y.
std::string from_tokens(std::string_view name) {
  std::string pattern;
  for (std::string_view rest = name; !rest.empty();) {
    const auto* token = std::ranges::find_if(kTokens, [&](const auto& entry) {
      return base::equal_ignoring_case(rest.substr(0, entry.first.size()), entry.first);
    });
    if (token != kTokens.end()) {
      const bool minutes =
          token->first == "MM" &&
          (pattern.ends_with("%H") || pattern.ends_with("%H:") || pattern.ends_with("%H."));
      pattern += minutes ? "%M" : token->second;
      rest.remove_prefix(token->first.size());
    } else if (is_letter(rest.front()) && rest.front() != 'T' && rest.front() != 'Z') {
      refuse_form(name, "is not known");
    } else {
      pattern += rest.front();
      rest.remove_prefix(1);
    }
  }
  return pattern;
}

void check_input_pattern(std::string_view name, std::string_view pattern) {
  std::string letters;
  for (std::size_t at = pattern.find('%'); at != pattern.npos; at = pattern.find('%', at + 2)) {
    if (at + 1 == pattern.size() || !kPatternLetters.contains(pattern[at + 1])) {
      refuse_form(name, fmt::format("has {}, which cannot be read", pattern.substr(at, 2)));
    }
    letters += pattern[at + 1];
  }
  if (letters.find_first_of("YyF") == letters.npos) {
    refuse_form(name, "has no year");
  }
  if (letters.find('j') < letters.find_first_of("Yy")) {
    refuse_form(name, "has %j before the year");
  }
}

}  // namespace

DateForm DateForm::named(std::string_view name) {
  for (const NamedForm& form : kForms) {
    if (base::equal_ignoring_case(form.name, name)) {
      return {.kind = form.kind, .unit = form.unit};
    }
  }
  return {.kind = Kind::pattern,
          .pattern = name.contains('%') ? std::string(name) : from_tokens(name)};
}

cctz::time_zone load_zone(std::string_view name) {
  Scanner in(name);
  if (const std::optional<int> minutes = scan_offset(in);
      minutes && in.done() && *minutes >= kLeastOffset && *minutes <= kMostOffset) {
    return cctz::fixed_time_zone(std::chrono::minutes(*minutes));
  }
  cctz::time_zone zone;
  if (name.empty() || !is_letter(name.front()) || !cctz::load_time_zone(std::string(name), &zone)) {
    throw base::UsageError(fmt::format(
        "time zone {} is not known; use a name such as Europe/Paris or an offset such as +03:00",
        base::quoted(name)));
  }
  return zone;
}

DateStyle DateStyle::with(std::string_view format) const {
  DateStyle style = *this;
  if (const std::size_t arrow = format.find('>'); arrow != format.npos) {
    const std::string_view name = format.substr(arrow + 1);
    style.output = DateForm::named(name);
    if (name.empty() || style.output->kind == Kind::day_first ||
        style.output->kind == Kind::month_first) {
      refuse_form(name, "is no form to write a date in");
    }
    // cctz spells the digits of a fraction differently.
    std::string& pattern = style.output->pattern;
    for (std::size_t at = pattern.find('%'); at != pattern.npos; at = pattern.find('%', at + 2)) {
      if (pattern[at + 1] == 'f') {
        pattern.insert(at + 1, "E*");
      }
    }
    format = format.substr(0, arrow);
  }
  if (const std::size_t at = format.rfind('@'); at != format.npos) {
    style.zone = load_zone(format.substr(at + 1));
    format = format.substr(0, at);
  }
  if (!format.empty()) {
    style.input = DateForm::named(format);
    if (style.input.kind == Kind::pattern) {
      check_input_pattern(format, style.input.pattern);
    }
  }
  return style;
}

}  // namespace ttbulk::value
