#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ttbulk/base/buffer.hpp"
#include "ttbulk/schema/space.hpp"

namespace ttbulk::value {

// Why a value cannot be stored, such as "expected a whole number". Empty if it was stored.
// After a problem the output may hold a part of the value.
using Problem = std::string;

// Which of two conventions a column follows. The first is the decimal point, or the day before the
// month; the second is the decimal comma, or the month before the day.
enum class Reading : std::uint8_t { first, second };

// What one value says about its column's convention.
enum class Evidence : std::uint8_t {
  // It reads the same both ways, or not at all.
  none,
  first,
  second,
  either,
  // It reads both ways, but the first is meant unless the column shows otherwise.
  usually_first,
};

// Each separator is one UTF-8 character.
struct Notation {
  std::vector<std::string> decimal;
  std::vector<std::string> thousands;
};

struct NumberStyle {
  // One notation, or one per Reading.
  std::vector<Notation> notations = {{.decimal = {"."}}};
  // Whether `1.234` may be taken for a fraction when nothing in its column tells.
  bool point_is_usual = true;

  // From --dec-sep and --th-sep. Throws base::UsageError if they clash.
  [[nodiscard]] static NumberStyle from(const std::optional<std::string>& decimal,
                                        const std::optional<std::string>& thousands);
};

struct DateStyle;

// How the text of one column becomes the values of one field.
struct Spec {
  schema::Type type = schema::Type::any;
  // Of the fixed-point decimals.
  std::int32_t scale = 0;
  schema::Version server;
  NumberStyle numbers;
  // Set where the text is a date: always for datetime, and on request for a string or number type.
  std::shared_ptr<const DateStyle> dates;
  enum class Binary : std::uint8_t { raw, base64, hex };
  Binary binary = Binary::raw;
  // Set where an array is written as a list and not as JSON.
  std::string list_separator;
  std::shared_ptr<const Spec> list_item;
  // Keys such as $date are keys like any other.
  bool literal_json = false;
  // Gives the zone of a $date without an offset; if unset, that is UTC.
  std::shared_ptr<const DateStyle> json_dates;

  // Whether the text is the value, outer spaces and all.
  [[nodiscard]] bool keeps_text() const;
};

// Applies a column's declared type and format to `spec`, which has its field's type. `dates` is
// what holds where the format is silent. Throws base::UsageError if they do not fit the field.
void declare(Spec& spec, std::optional<schema::Type> declared, std::string_view format,
             const DateStyle& dates);

// Takes Tarantool's names, and int, long, float, bool, date, timestamp and binary.
// Throws base::UsageError.
[[nodiscard]] schema::Type type_named(std::string_view name);

// Whether a field of this type takes values of other types.
[[nodiscard]] constexpr bool is_open(schema::Type type) {
  return type == schema::Type::any || type == schema::Type::scalar;
}
[[nodiscard]] bool is_integer(schema::Type type);
[[nodiscard]] bool is_numeric(schema::Type type);
[[nodiscard]] bool server_has(schema::Version server, schema::Type type);
// Whether a `scalar` field takes values of this type.
[[nodiscard]] bool is_scalar(schema::Version server, schema::Type type);

[[nodiscard]] Evidence weigh(const Spec& spec, std::string_view text);

// Appends the msgpack of exactly the value that `text` spells.
[[nodiscard]] Problem encode(const Spec& spec, std::string_view text, Reading reading,
                             base::Buffer& out);

// For a value that has no column to settle it: one with two readings is a problem.
[[nodiscard]] Problem encode_alone(const Spec& spec, std::string_view text, base::Buffer& out);

// The problem of a value with two readings, and of one that only the other reading fits.
[[nodiscard]] Problem ambiguity(const Spec& spec);
[[nodiscard]] Problem disagreement(const Spec& spec, Reading column);

}  // namespace ttbulk::value
