#pragma once

#include <cstdint>
#include <string_view>

#include "convert/datum.hpp"
#include "ttbulk/base/packer.hpp"
#include "ttbulk/value/cursor.hpp"
#include "ttbulk/value/json.hpp"
#include "ttbulk/value/quick.hpp"

// The commonest values, written without the general way. False, with nothing written, declines.
namespace ttbulk::convert {

template <typename Out>
bool quick_integer(std::string_view text, Out& out) {
  const bool negative = text.front() == '-';
  text.remove_prefix(static_cast<std::size_t>(negative));
  std::uint64_t magnitude = 0;
  if (!value::quick_digits(text, magnitude)) {
    return false;
  }
  msgpack::packer<Out>(out).pack_int64(
      static_cast<std::int64_t>(negative ? 0 - magnitude : magnitude));
  return true;
}

template <typename Out>
bool quick_boolean(std::string_view text, Out& out) {
  const std::optional<bool> truth = value::quick_boolean(text);
  if (truth) {
    const auto byte = static_cast<char>(value::kFalse + *truth);
    out.write(&byte, 1);
  }
  return truth.has_value();
}

// Appends a JSON value that already has its field's type, as most do. False leaves it to
// value::encode_json(), which would store the same. Strings are known to be UTF-8.
inline bool write_json_quickly(schema::Type type, Datum datum, base::Buffer& out) {
  using schema::Type;
  const std::string_view text = datum.text;
  if (datum.kind != Datum::Kind::json) {
    const bool fits = datum.kind == Datum::Kind::text &&
                      (type == Type::string || type == Type::any || type == Type::scalar);
    if (fits) {
      base::pack_string(out, text);
    }
    return fits;
  }
  if (value::is_open(type)) {
    type = text.front() == 't' || text.front() == 'f' ? Type::boolean : Type::number;
  }
  if (type == Type::boolean && (text == "true" || text == "false")) {
    return quick_boolean(text, out);
  }
  // Any 15 digits survive a double, and a `number` field stores a whole one as an integer.
  const bool is_double = type == Type::double_float;
  const bool may_be_fraction = type == Type::number && text.size() <= 15 && text.contains('.');
  if (double number = 0; (is_double || may_be_fraction) && value::is_json_number(text) &&
                         value::quick_double(text, number) &&
                         (is_double || number != std::trunc(number))) {
    value::pack_float(out, number);
    return true;
  }
  const bool negative = text.front() == '-';
  const std::string_view digits = text.substr(negative ? 1 : 0);
  const bool integral = type == Type::integer || type == Type::number ||
                        (type == Type::unsigned_integer && !negative);
  const bool leading_zero = digits.starts_with('0') && text.size() > 1;
  return integral && !leading_zero && quick_integer(text, out);
}

}  // namespace ttbulk::convert
