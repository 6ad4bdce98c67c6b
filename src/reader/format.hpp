#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ttbulk/reader/options.hpp"

namespace ttbulk::reader {

enum class Syntax : std::uint8_t { csv, postgres, mysql, fixed, json, json_lines, msgpack };

struct Format {
  std::string_view name;
  Syntax syntax;
  // The usual one, or 0 where the format has none.
  char delimiter;
  // For the success and error files.
  std::string_view extension;
};

// The format that --format, --columns, --layout or else the file's name gives; null if none does.
[[nodiscard]] const Format* stated_format(const Options& options, const std::string& file_name);

[[nodiscard]] const Format& default_format();

// Whether a file with this name, found in a directory, holds data.
[[nodiscard]] bool has_data_extension(const std::string& file_name);

}  // namespace ttbulk::reader
