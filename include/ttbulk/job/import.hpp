#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ttbulk/batch/options.hpp"
#include "ttbulk/convert/options.hpp"
#include "ttbulk/job/verification.hpp"
#include "ttbulk/ledger/counters.hpp"
#include "ttbulk/ledger/paths.hpp"
#include "ttbulk/ledger/reason_tally.hpp"
#include "ttbulk/reader/options.hpp"
#include "ttbulk/target/options.hpp"

namespace ttbulk::job {

// How a space is designed from its input.
struct DesignOptions {
  // Empty: the source's key, else a unique first column, else a generated one.
  std::vector<std::string> key;
  bool vinyl = false;
};

// What happens to the space before and after its rows are loaded.
struct Mode {
  bool create = false;
  // With `create`: an existing space is replaced.
  bool drop = false;
  // With `create`: no rows are loaded.
  bool schema_only = false;
  bool truncate = false;
  bool atomic = false;
  // An input with no rows may empty the space.
  bool allow_empty = false;
};

struct ImportOptions {
  // Files, directories and globs; "-" is standard input.
  std::vector<std::string> inputs;
  reader::Options reader;
  convert::Options convert;
  target::Options target;
  batch::Options batch;
  ledger::Options ledger;
  Mode mode;
  DesignOptions design;
  // As --operation gave it. --on-exist=replace also replaces, but progress is not bound to that.
  std::string operation = "insert";
  bool resume = false;
  bool verify = false;
  unsigned threads = 1;
};

struct ImportResult {
  enum class Ending : std::uint8_t { reached_end, too_many_rejects, failed, interrupted };

  Ending ending = Ending::failed;
  // Why the run did not reach the end.
  std::string error;
  // False if it failed before its first row.
  bool started = false;
  std::string route;
  ledger::Counters counters;
  std::chrono::duration<double> time{0};
  std::vector<std::string> first_rejects;
  ledger::ReasonTally reasons;
  // What this run wrote.
  std::vector<std::string> success_files;
  std::vector<std::string> error_files;
  std::string log_file;
  std::string progress_file;
  // Under --verify, once the run has reached the end.
  std::optional<Verification> verification;
};

// Told often how far the run is. `fraction` is negative where the input's size is unknown.
using Observer = std::function<void(const ledger::Counters& counters, double fraction)>;

// Imports, or with target.dry_run only reads and converts. Every failure but a base::UsageError is
// reported in the result.
[[nodiscard]] ImportResult run_import(const ImportOptions& options,
                                      const std::atomic<bool>& interrupted,
                                      const Observer& observer);

}  // namespace ttbulk::job
