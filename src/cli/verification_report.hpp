#pragma once

#include <string>

#include "cli/json.hpp"
#include "cli/table_list.hpp"
#include "ttbulk/job/verification.hpp"

// With `exact`, rows that only the space has are findings too.
namespace ttbulk::cli {

[[nodiscard]] std::string verification_text(const job::Verification& result, bool exact);
[[nodiscard]] Json verification_json(const job::Verification& result, bool exact);

struct VerifyStyle {
  bool exact = false;
  bool json = false;
  bool quiet = false;
};

// Prints what `verify` found, and returns its exit code.
[[nodiscard]] int report(const job::Verification& result, VerifyStyle style,
                         const TableList& tables = {});

}  // namespace ttbulk::cli
