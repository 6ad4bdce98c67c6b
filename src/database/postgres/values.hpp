#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "ttbulk/base/buffer.hpp"

// From PostgreSQL's text of a value to the spelling that a database::Table has.
namespace ttbulk::database::postgres {

enum class Kind : std::uint8_t {
  text,
  boolean,
  integer,
  floating,
  numeric,
  // A date or a timestamp.
  moment,
  interval,
  uuid,
  bytea,
  json,
  array,
};

struct Type {
  Kind kind = Kind::text;
  // Its own text depends on the locale, so it is fetched as numeric.
  bool is_money = false;
  // Of an array.
  std::shared_ptr<const Type> element;
  char delimiter = ',';

  // Itself, unless it is an array.
  [[nodiscard]] const Type& leaf() const { return element ? element->leaf() : *this; }
  [[nodiscard]] bool needs_respelling() const {
    return kind == Kind::moment || kind == Kind::bytea || kind == Kind::array;
  }
};

// Appends the value. Returns why Tarantool cannot hold it, or nothing; `out` is then of no use.
[[nodiscard]] std::string_view respell(const Type& type, std::string_view text, base::Buffer& out);

// "2021-06-15 11:30:00+02" becomes "2021-06-15T09:30:00Z", and "0044-03-15 BC" "-0043-03-15".
void append_moment(std::string_view text, base::Buffer& out);

}  // namespace ttbulk::database::postgres
