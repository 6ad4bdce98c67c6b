#pragma once

#include <string>
#include <string_view>

#include "ttbulk/database/table.hpp"

// The line above the header of a database's error file, such as `ttbulk_types=integer any:json?`.
// Without it, a field of no fixed type would take a mended row's values for strings, and
// binary values could make the file seem not to be text.
namespace ttbulk::reader {

inline constexpr std::string_view kTypesLineStart = "ttbulk_types=";

// With its line ending.
[[nodiscard]] std::string types_line(const database::Declaration& declaration);

// Names the line's columns after `header`. Throws base::Error, naming `file`, if they differ in
// number.
[[nodiscard]] database::Declaration read_types_line(std::string_view line,
                                                    const std::vector<std::string>& header,
                                                    const std::string& file);

}  // namespace ttbulk::reader
