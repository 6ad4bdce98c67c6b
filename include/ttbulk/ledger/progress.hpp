#pragma once

#include <cstdint>
#include <ctime>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ttbulk/base/server.hpp"
#include "ttbulk/ledger/line_set.hpp"

namespace ttbulk::ledger {

// Stands for the settled rows' lines and bytes, in whatever order they were settled.
struct Fingerprint {
  std::uint64_t rows = 0;
  std::uint64_t sum = 0;

  void add(const base::Row& row);
  bool operator==(const Fingerprint&) const = default;
};

// What a job writes to, and how.
struct Binding {
  base::Identity server;
  std::string space;
  std::string operation;
  std::string mapping;
  std::string part;
};

// The content of progress.json; docs/exactly-once.md describes the format.
struct Progress {
  std::string start_time;
  std::string dump_time;
  bool end_reached = false;
  base::Position last_position = 0;
  // The lines up to last_position that are not done with. A range is a run of one-line records,
  // unless it is also in `spans`, and so one record of several lines.
  LineSet retry;
  LineSet spans;
  // Where records that are not done with may be on the server all the same.
  LineSet in_doubt;

  // Unset in a file from `tt crud import`, which has none of what follows.
  std::optional<Binding> binding;
  std::vector<std::string> inputs;
  Fingerprint settled;
  // Digests of the first rows that were stored, and of a sample of the others.
  std::vector<std::uint64_t> samples;
  bool generates_keys = false;
  std::vector<base::KeyBlock> reserved_keys;
  base::Rewrites rewrites = base::Rewrites::nothing;
  base::Vclocks acknowledged;
  // What generated values derive from.
  std::int64_t job_start_ns = 0;
  std::uint64_t seed = 0;

  // What follows needs format 2, which is written only where there is any of it.
  // How the job emptied its space, and the whole input as it was checked for that.
  std::string emptied_by;
  Fingerprint checked;
  // In a draft: the id of the staged rows, and the success files that wait for their commit too.
  std::string staging;
  std::vector<std::string> drafts;

  [[nodiscard]] bool is_settled(base::Position position) const {
    return position <= last_position && !overlaps(retry, {position, position});
  }
  [[nodiscard]] bool has_work_left() const { return !end_reached || !retry.empty(); }
  [[nodiscard]] bool stored_any() const { return settled.rows != 0 || !in_doubt.empty(); }
  // Puts every line that was ever sent in doubt.
  void unsettle();
};

// Adds the record on `lines`, which come after all others, to Progress::retry and spans.
void add_retry(LineSet& retry, LineSet& spans, LineRange lines);

// Hands the text over in pieces, since it may list millions of lines.
void write_json(const Progress& progress, const std::function<void(std::string_view)>& write);
// Throws base::Error, naming `path`.
[[nodiscard]] Progress parse_progress(std::string_view json, std::string_view path);

[[nodiscard]] std::tm local_time(std::time_t time);
// Local time, to the microsecond, with its offset.
[[nodiscard]] std::string timestamp_now();

}  // namespace ttbulk::ledger
