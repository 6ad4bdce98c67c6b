#include "ttbulk/infer/key.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "convert/settings.hpp"
#include "ttbulk/base/nearest.hpp"
#include "ttbulk/base/packer.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/reader/names.hpp"
#include "ttbulk/value/canonical.hpp"
#include "ttbulk/value/extensions.hpp"

namespace ttbulk::infer {
namespace {

using schema::Type;

// `first`, or else `stem`, `stem`_2 and so on: whichever no field has.
std::string free_name(const schema::Space& space, std::string_view first, std::string_view stem) {
  const std::vector<std::string> names = space.field_names();
  std::string name(first);
  for (int number = 1; !convert::find_name(names, name).empty(); ++number) {
    name = number == 1 ? std::string(stem) : fmt::format("{}_{}", stem, number);
  }
  return name;
}

std::uint32_t add_field(schema::Space& space, schema::Field field) {
  space.fields.push_back(std::move(field));
  return static_cast<std::uint32_t>(space.fields.size() - 1);
}

}  // namespace

bool can_index(Type type) {
  return type != Type::any && type != Type::array && type != Type::map && type != Type::interval;
}

Key named_key(const schema::Space& space, std::span<const std::string> names) {
  const std::vector<std::string> known = space.field_names();
  Key key;
  for (const std::string& name : names) {
    const std::vector<std::uint32_t> places = convert::find_name(known, name);
    const auto field = places.size() == 1 ? places.front() : convert::read_position(name);
    if (!field || *field >= known.size()) {
      const std::string nearest = base::suggestion(name, known);
      throw base::UsageError(
          fmt::format("--key: there is no column {}{}", base::quoted(name),
                      nearest.empty() ? "; there are " + convert::list_names(known) : nearest));
    }
    if (std::ranges::contains(key, *field)) {
      throw base::UsageError(fmt::format("--key names {} twice", base::quoted(name)));
    }
    if (const Type type = space.fields[*field].type; !can_index(type)) {
      throw base::UsageError(fmt::format(
          "--key: {} has the type {}, which no key can have; choose another, or give it a type "
          "with --fields",
          space.describe_field(*field), schema::type_name(type)));
    }
    key.push_back(*field);
  }
  return key;
}

void add_indexes(schema::Space& space, Key key, bool sharded) {
  // Last, so that the columns keep their places.
  if (key.empty() && sharded) {
    key = {add_field(space, {.name = free_name(space, schema::kRowUuidName, schema::kRowUuidName),
                             .type = Type::uuid})};
  } else if (key.empty()) {
    space.sequence_field = add_field(space, {.name = free_name(space, "id", "row_id"),
                                             .type = Type::unsigned_integer,
                                             .filled_when_null = true});
    key = {*space.sequence_field};
  }
  space.indexes = {{.name = "primary", .unique = true}};
  for (const std::uint32_t field : key) {
    space.fields[field].nullable = false;
    space.indexes.front().parts.push_back({.field = field});
  }
  if (sharded) {
    const std::string name(reader::kBucketName);
    if (space.find_field(name)) {
      throw base::UsageError(
          "on a cluster the field \"bucket_id\" is the bucket's; choose another name");
    }
    space.bucket_field =
        add_field(space, {.name = name, .type = Type::unsigned_integer, .filled_when_null = true});
    space.indexes.push_back({.name = name, .parts = {{.field = *space.bucket_field}}, .id = 1});
  }
}

void append_key(std::string_view value, base::Buffer& out) {
  const base::Token token = base::first_token(value);
  if (const auto number = value::read_decimal(token)) {
    const std::string_view all = number->digits();
    const std::string_view digits = all.substr(0, all.find_last_not_of('0') + 1);
    if (!digits.empty()) {
      base::Packer(out).pack_int64(number->scale - std::ssize(all) + std::ssize(digits));
      out.append(number->negative ? "-" : "+");
      out.append(digits);
    }
  } else if (const auto date = value::read_datetime(token)) {
    base::Packer(out).pack_int64(date->seconds).pack_int64(date->nanos);
  } else {
    value::append_canonical(value, out);
  }
}

}  // namespace ttbulk::infer
