#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "job/spill.hpp"
#include "ttbulk/infer/draft.hpp"
#include "ttbulk/job/import.hpp"

namespace ttbulk::job {

// What one reading of the whole input, into a draft's trial space, has found.
struct Census {
  // One for each slot.
  std::vector<infer::Clues> clues;
  // What the draft lacks, the keys in sorted order. If it grows by them, the rest is of no use.
  std::vector<std::string> unknown_keys;
  std::size_t surplus_columns = 0;
  std::uint64_t rows = 0;
  // Rows of which nothing was learned, and the first of them.
  std::uint64_t rejected = 0;
  base::Position reject_position = 0;
  std::string reject_reason;
  // Of the first slot, unless one is null or known to repeat. A value that is only spelled has a
  // `tuple`.
  std::optional<Spill> first_values;
};

// Keeps the first slot's values only if `seeks_key`.
[[nodiscard]] Census take_census(const ImportOptions& options,
                                 const std::vector<std::string>& inputs, const infer::Draft& draft,
                                 bool seeks_key, const std::stop_token& stop,
                                 const Observer& observer);

}  // namespace ttbulk::job
