#include "support/util.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <set>
#include <stdexcept>
#include <thread>

namespace ttbulk::test {

Strings operator+(Strings left, const Strings& right) {
  left.append_range(right);
  return left;
}

Strings lines_of(std::string_view text) {
  Strings lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    lines.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::string lua_string(std::string_view text) {
  std::string literal = "'";
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < ' ' || letter == '\'' || letter == '\\') {
      literal += fmt::format("\\{:03}", byte);
    } else {
      literal += letter;
    }
  }
  return literal + "'";
}

std::string environment(const char* name, std::string_view fallback) {
  const char* value = std::getenv(name);
  return std::string(value != nullptr && *value != '\0' ? value : fallback);
}

void wait_until(std::string_view what, const std::function<bool()>& done) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::minutes(2);
  while (!done()) {
    if (Clock::now() > deadline) {
      throw std::runtime_error(fmt::format("gave up waiting until {}", what));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

void report_skipped(const std::string& what) {
  static std::set<std::string> reported;
  if (reported.insert(what).second) {
    fmt::print(stderr, "skipped: {}\n", what);
  }
}

}  // namespace ttbulk::test
