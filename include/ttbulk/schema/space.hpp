#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ttbulk::schema {

enum class Type : std::uint8_t {
  any,
  scalar,
  string,
  varbinary,
  boolean,
  unsigned_integer,
  integer,
  number,
  double_float,
  decimal,
  uuid,
  datetime,
  interval,
  array,
  map,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float32,
  float64,
  decimal32,
  decimal64,
  decimal128,
  decimal256,
};

// Takes Tarantool's names and aliases, in any letter case.
[[nodiscard]] std::optional<Type> parse_type(std::string_view name);
[[nodiscard]] std::string_view type_name(Type type);

struct Field {
  // Empty for a field that only an index describes.
  std::string name;
  Type type = Type::any;
  bool nullable = false;
  // A null here is filled in later: by a default, a sequence or the computed bucket id.
  bool filled_when_null = false;
  // Of the fixed-point decimals.
  std::int32_t scale = 0;
};

struct KeyPart {
  std::uint32_t field = 0;
  // Under a collation or a JSON path, different bytes in the field can be one key.
  bool collated = false;
  std::string path;
};

struct Index {
  std::string name;
  bool unique = false;
  bool functional = false;
  std::vector<KeyPart> parts;
  // Known only where the instance that holds the space was asked.
  std::uint32_t id = 0;
  bool ordered = true;
};

struct Version {
  int major = 0;
  int minor = 0;
  auto operator<=>(const Version&) const = default;
};

inline constexpr std::string_view kRowUuidName = "row_uuid";

struct Space {
  std::string name;
  std::uint32_t id = 0;
  bool vinyl = false;
  // The format, extended to the last indexed field.
  std::vector<Field> fields;
  // The exact number of fields in a tuple, or 0 for any.
  std::uint32_t field_count = 0;
  // The primary index comes first.
  std::vector<Index> indexes;
  std::optional<std::uint32_t> sequence_field;
  // Set only where the space is written as a sharded one.
  std::optional<std::uint32_t> bucket_field;
  Version server;

  [[nodiscard]] const Index& primary() const { return indexes.front(); }
  [[nodiscard]] std::optional<std::uint32_t> find_field(std::string_view field_name) const;
  [[nodiscard]] std::vector<std::string> field_names() const;
  // The key that --create gives a sharded space whose input has none. No sequence can fill it, as
  // it chooses the bucket, so an import does. It is known by its name and type.
  [[nodiscard]] std::optional<std::uint32_t> row_uuid_field() const;
  // `field "name"`, or `field 3` for one without a name.
  [[nodiscard]] std::string describe_field(std::uint32_t number) const;
};

}  // namespace ttbulk::schema
