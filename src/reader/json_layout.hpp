#pragma once

#include <cstdint>
#include <string_view>

namespace ttbulk::reader {

// How a JSON file holds its records: one a line, as values over several lines each, or in an array.
enum class JsonLayout : std::uint8_t { lines, values, array };

// Judges by the file's first bytes. `said_lines` is whether its name or --format says JSON Lines.
[[nodiscard]] JsonLayout json_layout(std::string_view top, bool said_lines);

[[nodiscard]] bool starts_like_json_object(std::string_view top);

}  // namespace ttbulk::reader
