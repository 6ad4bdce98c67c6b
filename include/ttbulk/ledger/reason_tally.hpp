#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace ttbulk::ledger {

struct ReasonCount {
  std::string reason;
  std::uint64_t rows = 0;
  // False if rows from before the reason was first kept may be missing from `rows`.
  bool exact = true;
};

// Counts rejected rows by reason, in bounded memory. Reasons that differ only in their values and
// numbers count as one, which shows "..." where they do.
class ReasonTally {
 public:
  void add(std::string_view reason);
  // Takes in the rows of another run.
  void merge(const ReasonTally& other);
  // The few that most rows share, commonest first.
  [[nodiscard]] std::vector<ReasonCount> commonest() const;

 private:
  struct Count {
    std::uint64_t rows = 0;
    // The most rows that it can have had before it was kept.
    std::uint64_t missed = 0;
    std::vector<std::string> values;
  };

  template <typename Values>
  Count& count_for(const std::string& kind, const Values& values);
  void forget_rarer_half();

  // By the reason with a mark in place of each value.
  std::unordered_map<std::string, Count> counts_;
  std::uint64_t most_forgotten_ = 0;
  std::string kind_;
  std::vector<std::string_view> values_;
};

}  // namespace ttbulk::ledger
