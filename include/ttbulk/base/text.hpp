#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ttbulk::base {

// Escapes control characters and invalid UTF-8, so that text cannot act on a terminal or forge a
// line of the log. Applying it twice changes nothing more.
[[nodiscard]] std::string printable(std::string_view text);

// A user's value or name as messages show it: printable, in double quotes, cut after `limit` bytes.
[[nodiscard]] std::string quoted(std::string_view text, std::size_t limit = 60);

[[nodiscard]] bool equal_ignoring_case(std::string_view left, std::string_view right);

// Without outer spaces and tabs.
[[nodiscard]] constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) {
    text.remove_prefix(1);
  }
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) {
    text.remove_suffix(1);
  }
  return text;
}

// "1 row", "2 rows".
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun);

}  // namespace ttbulk::base
