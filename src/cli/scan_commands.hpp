#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ttbulk/job/verification.hpp"

namespace ttbulk::cli {

class CommandLine;

// verify, checksum or export: its flags, and what it prints.
class ScanCommand {
 public:
  virtual ~ScanCommand() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;
  // After parsing. Returns the exit code.
  [[nodiscard]] virtual int run() = 0;
};

[[nodiscard]] std::vector<std::unique_ptr<ScanCommand>> add_scan_commands(CommandLine& line);

// With `exact`, rows that only the space has are findings too.
[[nodiscard]] std::string verification_text(const job::Verification& result, bool exact);
[[nodiscard]] std::string verification_json(const job::Verification& result, bool exact);

}  // namespace ttbulk::cli
