#pragma once

#include <iosfwd>
#include <string>
#include <string_view>

#include "support/process.hpp"
#include "support/temp_dir.hpp"

namespace ttbulk::test {

// The real binary with `arguments`, working in `directory`.
[[nodiscard]] Command ttbulk_command(const TempDir& directory, const Strings& arguments);

// What --json prints.
struct Summary {
  long read = 0;
  long ignored = 0;
  long parsed = 0;
  long parse_errors = 0;
  long imported = 0;
  long errors = 0;
  long skipped = 0;
  long pending = 0;
  std::string route;
  std::string error;
};

// A finished run of ttbulk.
struct Result : Outcome {
  // Reads the --json summary if stdout has one, and throws unless it is consistent: every row
  // that was read is counted once, and the exit code is the real one.
  explicit Result(Outcome outcome);

  Summary summary;
};

// Exit code and output, for failure messages: INFO(result).
std::ostream& operator<<(std::ostream& stream, const Result& result);

// The value at `pointer`, such as "/lastPosition", as compact JSON.
[[nodiscard]] std::string json_at(std::string_view document, const std::string& pointer = "");

}  // namespace ttbulk::test
