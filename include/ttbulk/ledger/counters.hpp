#pragma once

#include <cstdint>

#include "ttbulk/base/row.hpp"

namespace ttbulk::ledger {

struct Counters {
  std::uint64_t ignored = 0;
  std::uint64_t imported = 0;
  // Parse errors included.
  std::uint64_t errors = 0;
  std::uint64_t parse_errors = 0;
  std::uint64_t skipped = 0;
  std::uint64_t pending = 0;

  [[nodiscard]] std::uint64_t read() const {
    return ignored + imported + errors + skipped + pending;
  }
  [[nodiscard]] std::uint64_t parsed() const { return read() - parse_errors; }

  void add(const base::Row& row) {
    switch (row.state) {
      case base::Row::State::stored:
        ++imported;
        break;
      case base::Row::State::rejected:
        ++errors;
        parse_errors += row.unparsed ? 1 : 0;
        break;
      case base::Row::State::skipped:
        ++skipped;
        break;
      case base::Row::State::ignored:
        ++ignored;
        break;
      default:
        ++pending;
    }
  }
};

}  // namespace ttbulk::ledger
