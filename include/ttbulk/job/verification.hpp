#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ttbulk::job {

// How an input's rows compare with those of a space.
struct Verification {
  std::uint64_t equal = 0;
  std::uint64_t missing = 0;
  std::uint64_t different = 0;
  // Records that give no tuple.
  std::uint64_t rejected = 0;
  // Rows whose key another row of the input has the better claim to.
  std::uint64_t repeated = 0;
  // Rows that only the space has.
  std::uint64_t extra = 0;
  // The first missing, different and rejected rows, by line.
  std::vector<std::string> findings;
  // Some of the extra rows.
  std::vector<std::string> extras;

  [[nodiscard]] std::uint64_t faults() const { return missing + different + rejected; }
};

}  // namespace ttbulk::job
