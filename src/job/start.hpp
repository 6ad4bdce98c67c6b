#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "job/feed.hpp"
#include "job/parking.hpp"
#include "ttbulk/ledger/progress_file.hpp"

namespace ttbulk::job {

// Where a run begins: at the top of its input, or after what an earlier run settled.
struct Start {
  ledger::Progress progress;
  // Rows to retry, which come before the feed's. Null at the top.
  std::unique_ptr<Parking> parked;
  std::unique_ptr<Feed> feed;
  std::uint64_t ignored = 0;
  // If set, is shown the rows that are booked. It must not throw.
  std::function<void(std::span<const base::Row>)> witness;
};

// The progress of a job that has done nothing yet.
[[nodiscard]] ledger::Progress new_progress(std::vector<std::string> inputs);

// Opens the input for `progress`, and binds that to the target. `again` is as for a Feed.
[[nodiscard]] Start open_start(const ImportOptions& options, const target::Description& target,
                               ledger::Progress progress, iproto::Loop& loop, bool again);

// Throws, naming the way out, unless `earlier` is bound to this server, space, operation and part.
void check_target(const ledger::Binding& earlier, const ImportOptions& options,
                  const target::Description& target, const ledger::ProgressFile& file);

// Under --progress, checks the earlier run's target and rows against this run's. Throws, naming the
// way out, where going on could skip or double rows. Writes nothing to the server.
[[nodiscard]] Start find_start(const ImportOptions& options, const std::vector<std::string>& inputs,
                               target::Target& target, ledger::ProgressFile& file,
                               iproto::Loop& loop, bool again);

}  // namespace ttbulk::job
