#include "convert/feed.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <array>

#include "convert/declared.hpp"
#include "ttbulk/base/nearest.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/value/cursor.hpp"

namespace ttbulk::convert {
namespace {

using Kind = Constant::Kind;
using schema::Type;

// A version 4 UUID that depends only on the job and on the record's place in it.
std::array<char, 36> generate_uuid(const Stamp& stamp, const base::Origin& origin,
                                   std::uint64_t line, std::uint32_t field) {
  const std::array<std::uint64_t, 3> place = {htole64(origin.index), htole64(line), htole64(field)};
  const XXH128_hash_t hash = XXH3_128bits_withSeed(place.data(), sizeof place, stamp.seed);
  std::array<char, 36> text{};
  fmt::format_to(text.data(), "{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}", hash.high64 >> 32U,
                 hash.high64 >> 16U & 0xffffU, hash.high64 & 0xfffU, hash.low64 >> 50U | 0x8000U,
                 hash.low64 & 0xffff'ffff'ffffU);
  return text;
}

value::Problem encode_start_time(const Settings& settings, const value::Spec& spec,
                                 base::Buffer& out) {
  value::Spec dated = spec;
  if (!dated.dates) {
    const bool as_text =
        value::is_open(spec.type) && !value::server_has(spec.server, Type::datetime);
    blaming("--set",
            [&] { value::declare(dated, Type::datetime, as_text ? ">iso" : "", settings.dates); });
  }
  const auto start = std::chrono::floor<std::chrono::seconds>(settings.stamp.start);
  return value::encode_moment(dated, *dated.dates, {.seconds = start.time_since_epoch().count()},
                              out);
}

// Encodes a constant that is the same for the whole file, and tries one that is not.
void prepare_constant(const Settings& settings, const base::Origin& origin, Feed& feed) {
  const Constant& constant = *feed.constant;
  base::Buffer out;
  value::Problem problem;
  if (constant.kind == Kind::now) {
    problem = encode_start_time(settings, feed.spec, out);
  } else if (constant.kind == Kind::file) {
    problem = value::encode_alone(feed.spec, origin.name, out);
  } else if (constant.kind != Kind::text) {
    if (constant.kind == Kind::line && value::is_open(feed.spec.type)) {
      feed.spec.type = Type::unsigned_integer;
    }
    problem = write_constant(feed, settings.stamp, origin, 1, out);
  } else if (feed.accepts_null && (settings.options.null_marker == constant.text ||
                                   (constant.text.empty() && !feed.spec.keeps_text()))) {
    out.write(&value::kNil, 1);
  } else {
    problem = value::encode_alone(feed.spec, constant.text, out);
  }
  if (!problem.empty()) {
    throw base::UsageError(
        fmt::format("--set: {} ({}) cannot take {}: {}", settings.space.describe_field(feed.field),
                    schema::type_name(feed.spec.type), base::quoted(constant.text), problem));
  }
  feed.encoded = out.view();
}

Feed make_feed(const Settings& settings, std::uint32_t number, const Declaration* declaration,
               const reader::Source& source, std::optional<std::uint32_t> column) {
  Feed feed{.field = number,
            .column = column,
            .constant = settings.constant_for(number),
            .spec = {.server = settings.space.server, .numbers = settings.numbers}};
  feed.spec.numbers.point_is_usual = source.delimiter != ';' || feed.constant != nullptr;
  if (number < settings.space.fields.size()) {
    const schema::Field& field = settings.space.fields[number];
    feed.spec.type = field.type;
    feed.spec.scale = field.scale;
    feed.accepts_null = field.nullable || field.filled_when_null || field.type == Type::any ||
                        number == settings.space.bucket_field;
  }
  const Declaration plain;
  const Declaration& entry = declaration != nullptr ? *declaration : plain;
  blaming(fmt::format("--fields {}", base::quoted(entry.name)), [&] {
    if (source.declaration && column && *column < source.declaration->columns.size()) {
      declare_column(feed, source.declaration->columns[*column], entry, settings);
    } else {
      value::declare(feed.spec, entry.type, entry.format, settings.dates);
    }
  });
  if (feed.constant != nullptr) {
    prepare_constant(settings, source.origin, feed);
  }
  return feed;
}

// The field that has this name or number.
std::optional<std::uint32_t> find_field(const Settings& settings, std::string_view name) {
  const std::vector<std::uint32_t> places = find_name(settings.field_names, name);
  return places.size() == 1 ? places.front() : read_position(name);
}

// The entry of --fields for each field: the one that names its column, or else the field itself.
std::vector<const Declaration*> assign_declarations(const Settings& settings,
                                                    const Matching& matching,
                                                    const reader::Source& source) {
  std::vector<const Declaration*> assigned(matching.columns.size());
  for (std::uint32_t place = 0; place < settings.declarations.size(); ++place) {
    const Declaration& entry = settings.declarations[place];
    std::vector<std::uint32_t> columns = find_name(matching.names, entry.name);
    if (entry.name.empty()) {
      columns = {place};
    }
    bool fed = false;
    for (std::size_t field = 0; field < assigned.size(); ++field) {
      if (std::ranges::contains(columns, matching.columns[field])) {
        assigned[field] = &entry;
        fed = true;
      }
    }
    const std::optional<std::uint32_t> field = find_field(settings, entry.name);
    if (!fed && field && *field < assigned.size()) {
      assigned[*field] = &entry;
    } else if (columns.empty()) {
      throw base::Error(
          fmt::format("--fields names {}, which is neither a column of {} nor a field{}",
                      base::quoted(entry.name), base::quoted(source.origin.name, 200),
                      base::suggestion(entry.name, matching.names)));
    }
  }
  return assigned;
}

}  // namespace

void check_feeds(const Settings& settings) {
  for (std::uint32_t field = 0; field < settings.space.fields.size(); ++field) {
    const auto named = std::ranges::find_if(settings.declarations, [&](const Declaration& entry) {
      return find_field(settings, entry.name) == field;
    });
    const Constant* constant = settings.constant_for(field);
    // Under pairs the name may be that of another field's column, and @file needs a file.
    if (constant != nullptr ? constant->kind != Kind::file : settings.pairs.empty()) {
      make_feed(settings, field, named == settings.declarations.end() ? nullptr : &*named, {}, {});
    }
  }
}

std::vector<Feed> make_feeds(const Settings& settings, const Matching& matching,
                             const reader::Source& source) {
  const std::vector<const Declaration*> declarations =
      assign_declarations(settings, matching, source);
  std::vector<Feed> feeds;
  feeds.reserve(declarations.size());
  for (std::uint32_t field = 0; field < declarations.size(); ++field) {
    feeds.push_back(
        make_feed(settings, field, declarations[field], source, matching.columns[field]));
  }
  return feeds;
}

value::Problem write_constant(const Feed& feed, const Stamp& stamp, const base::Origin& origin,
                              std::uint64_t line, base::Buffer& out) {
  if (feed.constant->kind == Kind::line) {
    const fmt::format_int text(line);
    return value::encode_alone(feed.spec, {text.data(), text.size()}, out);
  }
  if (feed.constant->kind == Kind::uuid) {
    const std::array<char, 36> text = generate_uuid(stamp, origin, line, feed.field);
    return value::encode_alone(feed.spec, {text.data(), text.size()}, out);
  }
  out.append(feed.encoded);
  return {};
}

}  // namespace ttbulk::convert
