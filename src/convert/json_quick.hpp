#pragma once

#include <cstdint>
#include <string_view>

#include "convert/datum.hpp"
#include "ttbulk/base/packer.hpp"
#include "ttbulk/value/cursor.hpp"
#include "ttbulk/value/json.hpp"
#include "ttbulk/value/quick.hpp"

namespace ttbulk::convert {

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
  if (type == Type::boolean && (text == "true" || text == "false")) {
    out.write(text.front() == 't' ? &value::kTrue : &value::kFalse, 1);
    return true;
  }
  if (double number = 0; type == Type::double_float && value::is_json_number(text) &&
                         value::quick_double(text, number)) {
    value::pack_float(out, number);
    return true;
  }
  const bool negative = text.front() == '-';
  const std::string_view digits = text.substr(negative ? 1 : 0);
  const bool integral = type == Type::integer || type == Type::number ||
                        (type == Type::unsigned_integer && !negative);
  std::uint64_t magnitude = 0;
  if (!integral || (digits.starts_with('0') && text.size() > 1) ||
      !value::quick_digits(digits, magnitude)) {
    return false;
  }
  const auto number = static_cast<std::int64_t>(magnitude);
  base::Packer(out).pack_int64(negative ? -number : number);
  return true;
}

}  // namespace ttbulk::convert
