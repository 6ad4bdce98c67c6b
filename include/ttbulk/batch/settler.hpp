#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "ttbulk/batch/options.hpp"
#include "ttbulk/target/target.hpp"

namespace ttbulk::batch {

// Rows are in doubt, the server cannot tell, and the user has not said what to do.
class Unsettled : public base::Error {
 public:
  using Error::Error;
};

// Finds out what became of rows that were sent and never answered.
class Settler {
 public:
  Settler(target::Target& target, const Options& options, bool replace,
          std::vector<std::string> inputs);

  // `rows` are unsettled ones in input order. Each one in doubt becomes stored, ready or skipped,
  // or stays in doubt if the server should be asked again. While `patient`, a missing row may still
  // arrive. Throws Unsettled.
  void settle(target::Rows rows, base::Rewrites rewrites, bool patient);
  // Under replace, a stored row accounts for the unsettled rows before it that have its key.
  void credit_overwritten(target::Rows rows) const;

 private:
  // Returns why the row cannot be settled, or nothing.
  std::string_view conclude(base::Row& row, target::Finding finding, base::Rewrites rewrites,
                            bool patient);
  [[nodiscard]] bool claim(const base::Row& row);
  void follow_policy(target::Rows rows, std::string_view obstacle) const;

  target::Target& target_;
  const Options& options_;
  bool replace_;
  std::vector<std::string> inputs_;
  // By tuple hash: one stored row accounts for only the first of several identical lines.
  std::unordered_map<std::uint64_t, base::Position> claims_;
};

}  // namespace ttbulk::batch
