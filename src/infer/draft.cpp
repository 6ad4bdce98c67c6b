#include "ttbulk/infer/draft.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "convert/json_record.hpp"
#include "convert/matching.hpp"
#include "convert/settings.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/reader/names.hpp"

namespace ttbulk::infer {
namespace {

using convert::find_name;
using schema::Type;

// The two sides of field=value.
struct Assignment {
  std::string field;
  std::string value;
};

Assignment split_assignment(std::string_view flag, std::string_view text) {
  const std::size_t equals = text.find('=');
  const std::string_view field = base::trimmed(text.substr(0, equals));
  if (equals == text.npos || field.empty() || reader::tidy_name(field) != field) {
    throw base::UsageError(
        fmt::format("{} {}: expected a field's name, then =", flag, base::quoted(text)));
  }
  return {std::string(field), std::string(text.substr(equals + 1))};
}

// The flags that mean something without a space.
convert::Options without_fields_of_space(convert::Options options) {
  options.match.clear();
  options.set.clear();
  return options;
}

// The place of the name, or else the one that a number stands for.
std::optional<std::size_t> place_of(std::span<const std::string> names, std::string_view name) {
  const std::vector<std::uint32_t> places = find_name(names, name);
  const auto place = places.empty() ? convert::read_position(name) : places.front();
  return place && *place < names.size() ? std::optional<std::size_t>(*place) : std::nullopt;
}

template <typename Named>
std::vector<std::string> names_of(const std::vector<Named>& things) {
  return things | std::views::transform(&Named::name) | std::ranges::to<std::vector>();
}

schema::Space space_of(schema::Space space, std::span<const Slot> slots) {
  for (const Slot& slot : slots) {
    space.fields.push_back(
        {.name = slot.name, .type = slot.type.value_or(Type::any), .nullable = true});
  }
  return space;
}

}  // namespace

// The command line.
struct Draft::Given {
  convert::Settings settings;
  std::vector<Assignment> pairs;
  std::vector<Assignment> constants;
  reader::Hints hints;
};

Draft::Draft(Brief brief) : brief_(std::move(brief)) {
  const convert::Options& options = brief_.convert;
  auto given = std::make_shared<Given>(Given{{brief_.space, without_fields_of_space(options), {}}});
  given_ = given;
  if (!options.match.empty() && options.match != "header" && options.match != "position") {
    for (const std::string_view pair : convert::split_pairs(options.match)) {
      given->pairs.push_back(split_assignment("--match", pair));
      names_.push_back(given->pairs.back().field);
    }
  }
  for (const std::string& constant : options.set) {
    given->constants.push_back(split_assignment("--set", constant));
  }
  given->hints = convert::Converter(trial_space(), options, {}).hints();
  given->hints.min_columns = 1;
  given->hints.max_columns = reader::kMaxCells;
  given->hints.no_space = given->hints.quiet = true;
}

reader::Hints Draft::hints() const { return given_->hints; }

void Draft::add_file(const reader::RecordChunk& top) {
  const reader::Source& source = *top.source;
  // A script may put anything in a database's columns.
  declared_ = ++files_ == 1 && brief_.convert.transform.empty() ? source.declaration : std::nullopt;
  if (!given_->pairs.empty() || given_->hints.whole_lines) {
    return;
  }
  if (source.shape == reader::Shape::json) {
    add_json(top);
    return;
  }
  std::size_t width = source.width;
  if (source.shape == reader::Shape::msgpack || source.ragged) {
    for (const reader::Record& record : top.records) {
      width = std::max<std::size_t>(width, source.shape == reader::Shape::msgpack
                                               ? base::first_token(top.original(record)).number
                                               : record.cell_count);
    }
  }
  const std::vector<std::string> columns =
      source.width == 0 ? source.columns
                        : convert::match_columns(given_->settings, source.origin.name,
                                                 source.columns, source.width)
                              .names;
  if (!std::ranges::all_of(columns,
                           [](const auto& name) { return simdjson::validate_utf8(name); })) {
    throw base::Error(fmt::format(
        "the header of {} is not UTF-8; name its encoding with --encoding", source.origin.name));
  }
  width_ = std::max(width_, columns.empty() ? width : 0);
  std::vector<std::string> names =
      reader::field_names(columns, brief_.sharded && !brief_.has_bucket_ids);
  if (brief_.sharded && !find_name(columns, reader::kBucketName).empty()) {
    names_bucket_ = true;
    std::erase_if(names, std::bind_front(base::equal_ignoring_case, reader::kBucketName));
  }
  add_names(names);
}

// A name in another letter case is an earlier file's field, unless this file has both.
void Draft::add_names(const std::vector<std::string>& names) {
  const std::set<std::string> own(names.begin(), names.end());
  const std::vector<std::string> earlier = names_;
  for (const std::string& name : names) {
    const std::vector<std::uint32_t> places = find_name(earlier, name);
    if (places.size() != 1 || (earlier[places[0]] != name && own.contains(earlier[places[0]]))) {
      names_.push_back(name);
    }
  }
}

void Draft::add_json(const reader::RecordChunk& top) {
  const convert::JsonPaths none;
  convert::JsonRecord record(none, convert::Datum::Kind::text);
  std::vector<std::string> keys;
  std::set<std::string> seen;
  std::size_t width = 0;
  for (const reader::Record& each : top.records) {
    const std::string_view json =
        each.cell_count == 0 ? "" : base::trimmed(top.text(top.cells_of(each).front()));
    std::vector<convert::Datum> values;
    if (json.starts_with('[') && keys.empty() && record.read_array(json, values).empty()) {
      width = width == 0 || top.source->ragged ? std::max(width, values.size()) : width;
    } else if (json.starts_with('{') && width == 0 && record.read_object(json, values).empty()) {
      std::ranges::copy_if(record.unknown_keys(), std::back_inserter(keys),
                           [&](const std::string& key) { return seen.insert(key).second; });
    }
    record.unknown_keys().clear();
  }
  if (width != 0) {
    keys = reader::field_names(convert::match_columns(given_->settings, top.source->origin.name, {},
                                                      static_cast<std::uint32_t>(width))
                                   .names,
                               brief_.sharded);
    width_ = std::max(width_, width);
  }
  add_keys(keys);
}

bool Draft::add_keys(std::span<const std::string> keys) {
  if (!given_->pairs.empty() && brief_.convert.transform.empty()) {
    return false;
  }
  std::vector<std::string> names;
  for (const std::string& key : keys) {
    const bool bucket = brief_.sharded && base::equal_ignoring_case(key, reader::kBucketName);
    if (bucket && !brief_.has_bucket_ids) {
      throw base::Error(
          "the input has the key \"bucket_id\"; say with --bucket-id=keep or compute that it holds "
          "bucket ids, or give it another field with --match field=key pairs");
    }
    if (base::trimmed(key).empty() || reader::tidy_name(key) != base::trimmed(key)) {
      throw base::Error(fmt::format(
          "the key {} cannot be a field's name; name the fields with --match field=key pairs",
          base::quoted(key)));
    }
    if (!bucket && !dropped_.contains(key)) {
      names.push_back(key);
    }
  }
  const std::size_t before = names_.size();
  add_names(names);
  if (names_.size() > kMaxKeys && names_.size() != before) {
    throw base::Error(fmt::format(
        "the input has over {} different keys; pick some with --match field=key pairs", kMaxKeys));
  }
  return names_.size() != before;
}

bool Draft::add_unnamed(std::size_t count) {
  width_ = count == 0 ? width_ : std::max(width_, names_.size()) + count;
  return count != 0;
}

bool Draft::drop_unused(std::span<const Clues> clues) {
  // Columns that go by their places must keep them.
  if (brief_.convert.transform.empty() || width_ != 0 ||
      std::ranges::none_of(clues.first(names_.size()), &Clues::has_value)) {
    return false;
  }
  const std::vector<Slot> all = slots();
  const std::size_t before = dropped_.size();
  for (std::size_t place = given_->pairs.size(); place < names_.size(); ++place) {
    if (!clues[place].has_value() && !all[place].type) {
      dropped_.insert(names_[place]);
    }
  }
  std::erase_if(names_, [&](const std::string& name) { return dropped_.contains(name); });
  return dropped_.size() != before;
}

std::vector<Slot> Draft::slots() const {
  std::vector<std::string> names = names_;
  names.resize(std::max(names.size(), width_));
  const std::vector<std::string> made = reader::field_names(names, false);
  std::vector<Slot> slots;
  slots.reserve(names.size());
  for (std::size_t place = 0; place < names.size(); ++place) {
    slots.push_back({.name = place < names_.size() ? names_[place] : made[place]});
  }
  if (declared_) {
    apply_database(slots);
  }
  apply_constants(slots);
  apply_declarations(slots);
  return slots;
}

void Draft::apply_database(std::vector<Slot>& slots) const {
  const std::vector<std::string> columns = names_of(declared_->columns);
  const std::vector<std::string> as_fields =
      reader::field_names(columns, brief_.sharded && !brief_.has_bucket_ids);
  const std::vector<std::string>& key = declared_->key;
  std::set<std::size_t> parts;
  for (std::size_t field = 0; field < slots.size(); ++field) {
    Slot& slot = slots[field];
    // --fields may have renamed the columns.
    const auto place = !given_->pairs.empty() ? place_of(columns, given_->pairs[field].value)
                       : slots.size() == columns.size() ? field
                                                        : place_of(as_fields, slot.name);
    if (!place) {
      continue;
    }
    const database::Column& column = declared_->columns[*place];
    slot.nullable = column.nullable;
    if (!column.type.empty()) {
      slot.type = type_on(brief_.space.server, value::type_named(column.type));
    }
    const auto part = static_cast<std::size_t>(std::ranges::find(key, column.name) - key.begin());
    if (part < key.size() && parts.insert(part).second) {
      slot.key_part = part;
    }
  }
  // A part of a key is no key.
  for (Slot& slot : slots) {
    slot.key_part = parts.size() == key.size() ? slot.key_part : std::nullopt;
  }
}

void Draft::apply_constants(std::vector<Slot>& slots) const {
  const schema::Version server = brief_.space.server;
  for (const auto& [name, value] : given_->constants) {
    const std::vector<std::uint32_t> places = find_name(names_of(slots), name);
    if (places.size() == 1 && places.front() >= names_.size() && places.front() < width_) {
      throw base::UsageError(fmt::format(
          "--set {}: that is a column of a file with no header; leave it out with --match pairs",
          base::quoted(name)));
    }
    Slot& slot = places.size() == 1 ? slots[places.front()] : slots.emplace_back(Slot{name});
    Clues clues;
    TextRules rules = rules_for({});
    rules.null_marker.reset();
    rules.looks_ahead = false;
    clues.add_text(value, rules);
    slot.type = value == "@uuid"   ? type_on(server, Type::uuid)
                : value == "@now"  ? type_on(server, Type::datetime)
                : value == "@line" ? Type::unsigned_integer
                                   : clues.type(server);
    slot.nullable = value == brief_.convert.null_marker;
    slot.filler = value == "@uuid" ? Slot::Filler::uuid : Slot::Filler::constant;
  }
}

void Draft::apply_declarations(std::vector<Slot>& slots) const {
  const std::vector<std::string> names = names_of(slots);
  std::vector<std::string> paired;
  for (const Assignment& pair : given_->pairs) {
    paired.push_back(pair.value);
  }
  const std::vector<convert::Declaration>& entries = given_->settings.declarations;
  for (std::size_t number = 0; number < entries.size(); ++number) {
    const convert::Declaration& entry = entries[number];
    const std::vector<std::uint32_t> columns = find_name(paired, entry.name);
    const auto place = entry.name.empty() ? number
                       : !columns.empty() ? columns.front()
                                          : place_of(names, reader::tidy_name(entry.name));
    if (!entry.type || !place || *place >= slots.size()) {
      continue;
    }
    Slot& slot = slots[*place];
    slot.type = type_on(brief_.space.server, *entry.type);
    if (entry.type == Type::datetime) {
      if (const auto form = given_->settings.dates.with(entry.format).output) {
        slot.type = form->kind == value::DateForm::Kind::unix_time ? Type::number : Type::string;
      }
    } else if (slot.type != entry.type) {
      throw base::UsageError(fmt::format(
          "--fields {}: Tarantool {}.{} has no {} type", base::quoted(entry.name),
          brief_.space.server.major, brief_.space.server.minor, schema::type_name(*entry.type)));
    }
  }
}

bool Draft::is_open() const {
  return !declared_ ||
         !std::ranges::all_of(slots(), [](const Slot& slot) { return slot.type && slot.nullable; });
}

schema::Space Draft::trial_space() const {
  schema::Space space = space_of(brief_.space, slots());
  if (names_bucket_) {
    space.bucket_field = static_cast<std::uint32_t>(space.fields.size());
    space.fields.push_back({.name = std::string(reader::kBucketName), .nullable = true});
  }
  return space;
}

TextRules Draft::rules_for(const reader::Source& source) const {
  const convert::Options& options = brief_.convert;
  TextRules rules{
      .numbers = {.type = Type::number,
                  .server = brief_.space.server,
                  .numbers = given_->settings.numbers},
      .dates = {.server = brief_.space.server},
      .null_marker = source.marks_nulls ? options.null_marker : options.null_marker.value_or(""),
      .comma_is_decimal = source.delimiter != ',' || options.thousands_separators,
      .groups_are_known = options.thousands_separators.has_value(),
      .looks_ahead = options.transform.empty() && source.rescan != nullptr};
  rules.numbers.numbers.point_is_usual = source.delimiter != ';';
  rules.dates.type = Type::datetime;
  rules.dates.dates = std::make_shared<value::DateStyle>(given_->settings.dates);
  return rules;
}

schema::Space Draft::settle(std::span<const Clues> clues) const {
  const std::vector<Slot> all = slots();
  const bool has_rows = std::ranges::any_of(clues, &Clues::has_value);
  schema::Space space = brief_.space;
  for (std::size_t place = 0; place < all.size(); ++place) {
    const Type type = all[place].type.value_or(clues[place].type(space.server));
    const bool nullable = all[place].nullable.value_or(!has_rows || clues[place].has_null(type));
    space.fields.push_back({.name = all[place].name, .type = type, .nullable = nullable});
  }
  return space;
}

Type type_on(schema::Version server, Type type) {
  return value::server_has(server, type) ? type : Type::string;
}

}  // namespace ttbulk::infer
