#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace ttbulk::convert {

struct Options {
  // "header", "position", or field=column pairs. Empty: decided from the header.
  std::string match;
  std::optional<std::string> null_marker;
  std::optional<std::string> decimal_separators;
  std::optional<std::string> thousands_separators;
  // Leaves bucket_id null, whatever the input holds.
  bool ignore_bucket_id = false;
  // Lists of name[:type[:format]].
  std::vector<std::string> fields;
  // Each is field=value.
  std::vector<std::string> set;
  // The path of a Lua script.
  std::string transform;
  std::string date_format;
  std::string timezone = "UTC";
  // Set while a space is designed. Any thread tells it of a key, in JSON or in a script's row, that
  // is no field's name; nothing is then said of what no field takes.
  std::function<void(const std::string&)> on_unknown_key;
};

}  // namespace ttbulk::convert
