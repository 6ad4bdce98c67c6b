#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "expect.hpp"

namespace ttbulk::test {

inline const std::string kSource = TTBULK_SOURCE_DIR "/";

[[nodiscard]] std::string replaced(std::string text, std::string_view from, std::string_view to);
// The first group of each match.
[[nodiscard]] Strings matches(const std::string& text, const char* pattern);

// What a run that must succeed prints.
[[nodiscard]] std::string output_of(const Strings& command);
// Those that `ttbulk --help` lists.
[[nodiscard]] Strings command_names();
// The long ones that `ttbulk COMMAND --help` lists.
[[nodiscard]] Strings flags_of(const std::string& command);

// Says "skipped" if PATH lacks it.
[[nodiscard]] bool has_program(const std::string& name);

// What the manual's examples assume: examples/server.lua, and a directory like a built checkout
// that also holds products.csv.
class Playground {
 public:
  Playground();

  // `text` with this server's address in place of any whose port is 3301.
  [[nodiscard]] std::string aimed(const std::string& text) const;
  // With ttbulk on PATH and the login in the environment.
  [[nodiscard]] Outcome shell(const std::string& script, const std::string& program = "bash") const;
  // Lua on the server; gives its first value.
  std::string eval(const std::string& lua) const;  // NOLINT(modernize-use-nodiscard)

  TempDir dir;

 private:
  TempDir data_;
  Port port_;
  Process server_;
};

}  // namespace ttbulk::test
