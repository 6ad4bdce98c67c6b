#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ttbulk/ledger/counters.hpp"
#include "ttbulk/ledger/outputs.hpp"
#include "ttbulk/ledger/progress.hpp"
#include "ttbulk/ledger/reason_tally.hpp"

namespace ttbulk::ledger {

// Books each row's verdict: in the counters, the success and error files, the log and the progress.
// No file is touched before the first row is settled.
class Ledger {
 public:
  // `earlier` is the progress that this run continues; `heading` opens its part of the log.
  Ledger(const Paths& paths, Progress earlier, std::string heading);

  void count_ignored(std::uint64_t rows) { counters_.ignored += rows; }
  // Takes rows in input order. One that is not settled is pending: the run ends with it.
  // A file that cannot be written does not stop the booking; flush() reports it.
  void record(const base::Origin& origin, std::span<const base::Row> rows);
  // The server has lost some of what it acknowledged, so nothing counts as imported.
  void retract_imported();
  // Adds a line to the log, if this run has written to it.
  void note(std::string_view message);
  // Throws the first failure to write a file.
  void flush();

  // The progress as it would have to be found after a crash now, if rows up to `horizon` were sent.
  [[nodiscard]] Progress progress(base::Position horizon) const;
  // The number of entries that a save of the progress has to write.
  [[nodiscard]] std::size_t progress_size() const { return progress_size_; }

  // The last line that this run has booked; the earlier progress speaks for those after it.
  [[nodiscard]] base::Position booked_through() const { return booked_through_; }
  [[nodiscard]] const Counters& counters() const { return counters_; }
  [[nodiscard]] std::vector<std::string> success_files() const {
    return success_ ? success_->written() : std::vector<std::string>();
  }
  [[nodiscard]] const std::vector<std::string>& error_files() const { return errors_.written(); }
  [[nodiscard]] bool has_log() const { return log_.has_value(); }
  // The first few, as "line 3: why".
  [[nodiscard]] const std::vector<std::string>& first_rejects() const { return first_rejects_; }
  [[nodiscard]] const ReasonTally& reasons() const { return reasons_; }

 private:
  void book(const base::Row& row);
  void sample(std::uint64_t digest);
  void write_files(const base::Origin& origin, std::span<const base::Row> rows);
  template <typename Write>
  void keeping_failure(Write write);

  const Paths& paths_;
  const Progress earlier_;
  std::string heading_;
  Counters counters_;
  std::optional<RecordFiles> success_;
  RecordFiles errors_;
  std::optional<RejectLog> log_;
  std::optional<std::string> failure_;
  std::vector<std::string> first_rejects_;
  ReasonTally reasons_;

  base::Position booked_through_ = 0;
  base::Position last_position_;
  LineSet retry_;
  LineSet spans_;
  std::size_t progress_size_ = 0;
  LineSet in_doubt_;
  Fingerprint settled_;
  std::vector<std::uint64_t> samples_;
};

}  // namespace ttbulk::ledger
