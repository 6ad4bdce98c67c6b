#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "job/run.hpp"
#include "ttbulk/batch/key_set.hpp"

namespace ttbulk::job {

// The size, time and identity of the local files among a job's inputs.
class FileStamps {
 public:
  explicit FileStamps(const std::vector<std::string>& inputs);
  // Throws if one has changed since, as while it is still being written.
  void check() const;

 private:
  const std::vector<std::string>& inputs_;
  std::vector<std::string> stamps_;
};

// Finds a file that stops inside a row. No error budget covers that, as any number of rows may be
// missing after it.
class CutFinder {
 public:
  // Takes every row, in order.
  void add(const base::Row& row);
  // Empty if there was no such file.
  [[nodiscard]] std::string complaint(const std::vector<std::string>& inputs) const;

 private:
  // The last row that had a line ending. Where none has, as in a JSON array, that tells nothing.
  std::optional<base::Position> last_whole_;
  std::optional<base::Position> cut_;
};

// A pass over the whole input that writes nothing, before anything is done that cannot be undone.
class Check {
 public:
  // `target` must outlive this. With `earlier`, also finds out how the input compares to that
  // job's. With `keep_rows`, the rows go to a temporary file, for start() to take.
  Check(Run& run, const target::Description& target, std::optional<ledger::Progress> earlier,
        bool keep_rows);

  // Whether this is still the input of the earlier job, mended at most, so that it can go on.
  [[nodiscard]] bool continues_earlier() const;
  // Whether an import would get to the end. If not, reports the rejected rows as one would.
  [[nodiscard]] bool passes();

  // Good rows count as pending.
  [[nodiscard]] const ledger::Counters& counters() const { return counters_; }
  [[nodiscard]] const CutFinder& cuts() const { return cuts_; }
  [[nodiscard]] std::uint64_t tuple_bytes() const { return tuple_bytes_; }
  [[nodiscard]] const ledger::Fingerprint& fingerprint() const { return whole_; }

  // From the top. `target` is the space as it is after it was emptied.
  [[nodiscard]] Start start(const target::Description& target);

 private:
  void judge(base::Row& row, std::vector<batch::KeySet>& keys);

  Run& run_;
  std::optional<ledger::Progress> earlier_;
  Start start_;
  Parking rejects_;
  CutFinder cuts_;
  // The unique indexes in which a repeat can be foreseen; null for the others.
  std::vector<const schema::Index*> indexes_;
  ledger::Counters counters_;
  std::optional<base::Position> over_budget_;
  std::uint64_t tuple_bytes_ = 0;
  ledger::Fingerprint whole_;
  ledger::Fingerprint settled_earlier_;
  base::Position last_position_ = 0;
};

}  // namespace ttbulk::job
