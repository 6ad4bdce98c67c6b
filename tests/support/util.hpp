#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace ttbulk::test {

using Strings = std::vector<std::string>;

[[nodiscard]] Strings operator+(Strings left, const Strings& right);

// The lines of `text`, without their newlines.
[[nodiscard]] Strings lines_of(std::string_view text);

// `text` as a Lua string literal.
[[nodiscard]] std::string lua_string(std::string_view text);

[[nodiscard]] std::string environment(const char* name, std::string_view fallback = "");

// Polls until `done` returns true. Throws, naming `what`, if that takes over two minutes.
void wait_until(std::string_view what, const std::function<bool()>& done);

// Says once on stderr what could not be tested on this machine.
void report_skipped(const std::string& what);

}  // namespace ttbulk::test
