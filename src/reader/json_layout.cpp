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

// Whether the first value is valid, to its end or as far as `top` goes, and yet its first `line`
// holds less of it, or a comma too. In JSON Lines, the next records soon spoil one that is cut
// short.
bool is_unlike_lines(std::string_view line, std::string_view top) {
  const std::size_t second_line = top.size() - after_space(top.substr(line.size())).size();
  if (second_line == top.size()) {
    return false;
  }
  std::istringstream text{std::string(top)};
  try {
    nlohmann::json value;
    text >> value;
    const auto end = static_cast<std::size_t>(text.tellg());
    return value.is_structured() &&
           (end > second_line || (value.is_object() && line.substr(end) == ","));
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
      (starts_array_of_records(line, top) && (!said_lines || is_unlike_lines(line, top)))) {
    return JsonLayout::array;
  }
  return line == "{" || is_unlike_lines(line, top) ? JsonLayout::values : JsonLayout::lines;
}

bool starts_like_json_object(std::string_view top) {
  top = after_space(top);
  top = after_space(top.substr(top.starts_with('[') ? 1 : 0));
  return top.starts_with('{') && after_space(top.substr(1)).starts_with('"');
}

}  // namespace ttbulk::reader
