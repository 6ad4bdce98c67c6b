#include "ttbulk/base/row.hpp"

#include <fmt/core.h>

namespace ttbulk::base {

std::string position_text(Position position, std::span<const std::string> inputs) {
  if (inputs.size() <= 1) {
    return std::to_string(line_of(position));
  }
  return fmt::format("{}:{}", inputs[file_of(position)], line_of(position));
}

}  // namespace ttbulk::base
