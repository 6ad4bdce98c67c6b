#include "convert/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/nearest.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::convert {
namespace {

using schema::Type;

// The highest field that a flag may name by number beyond the format.
constexpr std::uint32_t kMaxNumberedField = 4096;

// Consumes one name[:type[:format]] and the comma after it. In a format, a comma is literal when it
// comes first, precedes a space or follows a backslash.
Declaration read_declaration(std::string_view& text) {
  std::array<std::string, 3> parts;
  std::size_t part = 0;
  while (!text.empty()) {
    char c = text.front();
    text.remove_prefix(1);
    if (c == '\\' && (text.starts_with(',') || text.starts_with(':'))) {
      c = text.front();
      text.remove_prefix(1);
    } else if (c == ':' && part < 2) {
      ++part;
      continue;
    } else if (c == ',') {
      const bool in_pattern = text.starts_with(' ') && !text.substr(1).empty() &&
                              std::string_view("%YDH").contains(text[1]);
      if (part < 2 || !(parts[2].empty() || in_pattern)) {
        break;
      }
    }
    parts.at(part) += c;
  }
  const std::string_view type = base::trimmed(parts[1]);
  return {.name = std::string(base::trimmed(parts[0])),
          .type = type.empty() ? std::nullopt : std::optional(value::type_named(type)),
          .format = parts[2]};
}

}  // namespace

Settings::Settings(schema::Space target, Options given, Stamp job)
    : space(std::move(target)),
      options(std::move(given)),
      stamp(job),
      numbers(value::NumberStyle::from(options.decimal_separators, options.thousands_separators)) {
  for (const schema::Field& field : space.fields) {
    field_names.push_back(field.name);
  }
  dates.zone = blaming("--timezone", [&] { return value::load_zone(options.timezone); });
  dates = blaming("--date-format", [&] { return dates.with(options.date_format); });
  read_match();
  for (std::string_view list : options.fields) {
    while (!list.empty()) {
      Declaration entry = blaming("--fields", [&] { return read_declaration(list); });
      if (!entry.name.empty() && std::ranges::count(declarations, entry.name, &Declaration::name)) {
        throw base::UsageError(fmt::format("--fields names {} twice", base::quoted(entry.name)));
      }
      declarations.push_back(std::move(entry));
    }
  }
  for (const std::string& assignment : options.set) {
    read_constant(assignment);
  }
  if (const auto field = space.row_uuid_field(); field && constant_for(*field) == nullptr) {
    constants.push_back({*field, Constant::Kind::uuid, "@uuid", true});
  }
}

std::uint32_t Settings::field_named(std::string_view name, std::string_view flag) const {
  if (const auto places = find_name(field_names, name); places.size() == 1) {
    return places.front();
  }
  const std::size_t limit = space.field_count != 0
                                ? space.field_count
                                : std::max<std::size_t>(space.fields.size(), kMaxNumberedField);
  if (const auto place = read_position(name); place && *place < limit) {
    return *place;
  }
  const std::string known = list_names(field_names);
  throw base::UsageError(fmt::format(
      "{}: space {} has no field {}; {}{}", flag, base::quoted(space.name), base::quoted(name),
      known.empty() ? "it has no format, so give the field's number" : "it has " + known,
      base::suggestion(name, field_names)));
}

void Settings::read_match() {
  if (options.match.empty()) {
    return;
  }
  if (options.match == "header" || options.match == "position") {
    match = options.match == "header" ? Match::header : Match::position;
    return;
  }
  match = Match::pairs;
  for (const std::string_view pair : split_pairs(options.match)) {
    const std::size_t equals = pair.find('=');
    if (equals == pair.npos || base::trimmed(pair.substr(equals + 1)).empty()) {
      throw base::UsageError(fmt::format(
          "--match {}: expected header, position, or field=column pairs such as id=1,name=title",
          base::quoted(pair)));
    }
    const std::uint32_t field = field_named(pair.substr(0, equals), "--match");
    if (std::ranges::contains(pairs, field, &Pair::field)) {
      throw base::UsageError(fmt::format("--match names {} twice", space.describe_field(field)));
    }
    pairs.push_back({field, std::string(pair.substr(equals + 1))});
  }
}

void Settings::read_constant(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == assignment.npos) {
    throw base::UsageError(fmt::format("--set {}: expected field=value", base::quoted(assignment)));
  }
  Constant constant{.field = field_named(assignment.substr(0, equals), "--set"),
                    .kind = Constant::Kind::text,
                    .text = std::string(assignment.substr(equals + 1))};
  if (constant_for(constant.field) != nullptr ||
      std::ranges::contains(pairs, constant.field, &Pair::field)) {
    throw base::UsageError(fmt::format("--set: {} is already filled by another --set or by --match",
                                       space.describe_field(constant.field)));
  }
  if (constant.text.starts_with("@@")) {
    constant.text.erase(0, 1);
  } else if (constant.text.starts_with('@')) {
    constexpr std::array<std::string_view, 4> kGenerators = {"@now", "@file", "@line", "@uuid"};
    const auto* found = std::ranges::find(kGenerators, constant.text);
    if (found == kGenerators.end()) {
      throw base::UsageError(
          fmt::format("--set {}: expected @now, @file, @line or @uuid; write @@ for a literal @",
                      base::quoted(assignment)));
    }
    constant.kind = static_cast<Constant::Kind>(found - kGenerators.begin() + 1);
  }
  constants.push_back(std::move(constant));
}

const Constant* Settings::constant_for(std::uint32_t field) const {
  const auto found = std::ranges::find(constants, field, &Constant::field);
  return found == constants.end() ? nullptr : &*found;
}

bool Settings::required(std::uint32_t field) const {
  if (field >= space.fields.size()) {
    return false;
  }
  const schema::Field& format = space.fields[field];
  const bool gap = format.name.empty() && format.type == Type::any;
  return !format.nullable && !format.filled_when_null && !gap && field != space.bucket_field &&
         constant_for(field) == nullptr;
}

// A separator ends a pair only if another `=` follows, so most names may hold one.
std::vector<std::string_view> split_pairs(std::string_view text) {
  std::vector<std::string_view> pairs;
  while (true) {
    const std::size_t equals = text.find('=');
    const std::size_t next = equals == text.npos ? equals : text.find('=', equals + 1);
    const std::size_t cut = next == text.npos ? next : text.find_last_of(";,:", next);
    if (cut == text.npos || cut < equals) {
      pairs.push_back(text.ends_with(';') ? text.substr(0, text.size() - 1) : text);
      return pairs;
    }
    pairs.push_back(text.substr(0, cut));
    text.remove_prefix(cut + 1);
  }
}

std::vector<std::uint32_t> find_name(std::span<const std::string> names, std::string_view name) {
  std::vector<std::uint32_t> exact;
  std::vector<std::uint32_t> loose;
  for (std::uint32_t place = 0; place < names.size() && !base::trimmed(name).empty(); ++place) {
    if (names[place] == name) {
      exact.push_back(place);
    } else if (base::equal_ignoring_case(base::trimmed(names[place]), base::trimmed(name))) {
      loose.push_back(place);
    }
  }
  return exact.empty() ? loose : exact;
}

std::optional<std::uint32_t> read_position(std::string_view text) {
  text = base::trimmed(text);
  std::uint32_t number = 0;
  if (std::from_chars(text.begin(), text.end(), number).ptr != text.end() || number == 0) {
    return std::nullopt;
  }
  return number - 1;
}

std::string list_names(std::span<const std::string> names) {
  constexpr std::size_t kLongEnough = 400;
  std::string list;
  for (const std::string& name : names) {
    if (list.size() > kLongEnough) {
      return list + " and more";
    }
    if (!name.empty()) {
      list += (list.empty() ? "" : ", ") + base::quoted(name);
    }
  }
  return list;
}

}  // namespace ttbulk::convert
