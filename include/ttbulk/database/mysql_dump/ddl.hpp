#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ttbulk/database/table.hpp"

namespace ttbulk::database::mysql_dump {

// What a column's MySQL type means for its text in the data files.
enum class Kind : std::uint8_t { unknown, number, text, date, timestamp, bit, binary };

struct Definition {
  // Without generated columns, which a dump has no values for, and without a key that uses one.
  Declaration declaration;
  // One for each declared column.
  std::vector<Kind> kinds;
  std::vector<std::string> generated;
};

// Reads the first CREATE TABLE in `sql`. Throws base::Error.
[[nodiscard]] Definition parse_ddl(std::string_view sql);

}  // namespace ttbulk::database::mysql_dump
