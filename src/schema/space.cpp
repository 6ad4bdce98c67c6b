#include "ttbulk/schema/space.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "ttbulk/base/text.hpp"

namespace ttbulk::schema {
namespace {

struct NamedType {
  std::string_view name;
  Type type;
};

// Aliases come last, so that the first entry of a type is its proper name.
constexpr auto kTypes = std::to_array<NamedType>({
    {"any", Type::any},
    {"scalar", Type::scalar},
    {"string", Type::string},
    {"varbinary", Type::varbinary},
    {"boolean", Type::boolean},
    {"unsigned", Type::unsigned_integer},
    {"integer", Type::integer},
    {"number", Type::number},
    {"double", Type::double_float},
    {"decimal", Type::decimal},
    {"uuid", Type::uuid},
    {"datetime", Type::datetime},
    {"interval", Type::interval},
    {"array", Type::array},
    {"map", Type::map},
    {"int8", Type::int8},
    {"uint8", Type::uint8},
    {"int16", Type::int16},
    {"uint16", Type::uint16},
    {"int32", Type::int32},
    {"uint32", Type::uint32},
    {"int64", Type::int64},
    {"uint64", Type::uint64},
    {"float32", Type::float32},
    {"float64", Type::float64},
    {"decimal32", Type::decimal32},
    {"decimal64", Type::decimal64},
    {"decimal128", Type::decimal128},
    {"decimal256", Type::decimal256},
    {"num", Type::unsigned_integer},
    {"str", Type::string},
    {"*", Type::any},
});

}  // namespace

std::optional<Type> parse_type(std::string_view name) {
  const auto* found = std::ranges::find_if(
      kTypes, [&](const NamedType& entry) { return base::equal_ignoring_case(entry.name, name); });
  return found == kTypes.end() ? std::nullopt : std::optional(found->type);
}

std::string_view type_name(Type type) {
  return std::ranges::find(kTypes, type, &NamedType::type)->name;
}

std::optional<std::uint32_t> Space::find_field(std::string_view field_name) const {
  const auto found = std::ranges::find(fields, field_name, &Field::name);
  if (found == fields.end() || field_name.empty()) {
    return std::nullopt;
  }
  return static_cast<std::uint32_t>(found - fields.begin());
}

std::vector<std::string> Space::field_names() const {
  return fields | std::views::transform(&Field::name) | std::ranges::to<std::vector>();
}

std::optional<std::uint32_t> Space::row_uuid_field() const {
  if (indexes.empty() || primary().parts.size() != 1) {
    return std::nullopt;
  }
  const std::uint32_t key = primary().parts.front().field;
  const bool fits = key != 0 && key < fields.size() && fields[key].type == Type::uuid &&
                    fields[key].name.starts_with(kRowUuidName);
  return fits ? std::optional(key) : std::nullopt;
}

std::string Space::describe_field(std::uint32_t number) const {
  if (number < fields.size() && !fields[number].name.empty()) {
    return fmt::format("field {}", base::quoted(fields[number].name));
  }
  return fmt::format("field {}", number + 1);
}

}  // namespace ttbulk::schema
