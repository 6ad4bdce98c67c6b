#pragma once

#include <cstdint>
#include <string_view>

namespace ttbulk::convert {

// One value of a record, before its field's type is applied.
struct Datum {
  enum class Kind : std::uint8_t {
    // Null, or absent.
    null,
    // Text that is null if it is the null marker.
    bare,
    // The same, except in a field that keeps text.
    quoted,
    // Text from a script, with the nulls of a quoted cell.
    scripted,
    // Text that is never null, such as the content of a JSON string.
    text,
    // The source text of a JSON value.
    json,
    // A msgpack value other than nil.
    packed,
  };

  Kind kind = Kind::null;
  std::string_view text;
};

}  // namespace ttbulk::convert
