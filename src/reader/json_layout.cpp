#include "reader/json_layout.hpp"

#include <algorithm>
#include <sstream>

#include <nlohmann/json.hpp>

#include "ttbulk/base/text.hpp"

namespace ttbulk::reader {
namespace {

std::string_view after_space(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
}

// Whether the first value is valid to its end, or as far as `top` goes, and that is past its first
// `line`. In JSON Lines, the next records soon make one that was cut short invalid.
bool runs_past(std::string_view line, std::string_view top) {
  const std::size_t second_line = top.size() - after_space(top.substr(line.size())).size();
  if (second_line == top.size()) {
    return false;
  }
  std::istringstream text{std::string(top)};
  try {
    nlohmann::json value;
    text >> value;
    return value.is_structured() && static_cast<std::size_t>(text.tellg()) > second_line;
  } catch (const nlohmann::json::exception&) {
    return text.eof();
  }
}

bool starts_array_of_records(std::string_view line, std::string_view top) {
  const bool array_on_next_line =
      line.ends_with(']') && after_space(top.substr(line.size())).starts_with('[');
  return top.starts_with('[') && after_space(top.substr(1)).find_first_of("{[]") == 0 &&
         !array_on_next_line;
}

}  // namespace

JsonLayout json_layout(std::string_view top, bool said_lines) {
  top = after_space(top);
  const std::string_view line = base::trimmed(top.substr(0, top.find_first_of("\r\n")));
  if (line == "[" ||
      (starts_array_of_records(line, top) && (!said_lines || runs_past(line, top)))) {
    return JsonLayout::array;
  }
  return line == "{" || runs_past(line, top) ? JsonLayout::values : JsonLayout::lines;
}

bool starts_like_json_object(std::string_view top) {
  top = after_space(top);
  top = after_space(top.substr(top.starts_with('[') ? 1 : 0));
  return top.starts_with('{') && after_space(top.substr(1)).starts_with('"');
}

}  // namespace ttbulk::reader
