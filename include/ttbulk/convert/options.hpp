#pragma once

#include <optional>
#include <string>

namespace ttbulk::convert {

struct Options {
  // "header", "position", or field=column pairs. Empty: decided from the header.
  std::string match;
  std::optional<std::string> null_marker;
  std::optional<std::string> decimal_separators;
  std::optional<std::string> thousands_separators;
  // Leaves bucket_id null, whatever the input holds.
  bool ignore_bucket_id = false;
};

}  // namespace ttbulk::convert
