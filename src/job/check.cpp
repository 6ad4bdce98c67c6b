#include "job/check.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "ttbulk/base/text.hpp"
#include "ttbulk/io/spool.hpp"
#include "ttbulk/ledger/ledger.hpp"

namespace ttbulk::job {
namespace {

using base::Row;
using State = Row::State;

std::string stamp_of(const std::string& name) {
  struct stat status{};
  if (io::is_spooled(name) || ::stat(name.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return {};
  }
  return fmt::format("{} {} {}", status.st_ino, status.st_size,
                     std::filesystem::last_write_time(name).time_since_epoch().count());
}

// In the order of a row's key hashes. Only a repeat that can end the run is worth its memory.
std::vector<const schema::Index*> foreseeable_indexes(const ImportOptions& options,
                                                      const target::Description& target) {
  const batch::ErrorBudget& budget = options.batch.error_budget;
  const batch::OnDuplicate policy = options.batch.on_duplicate;
  if (options.target.replace || policy == batch::OnDuplicate::skip ||
      (policy == batch::OnDuplicate::reject && !budget.rows && !budget.percent)) {
    return {};
  }
  const auto exact = [&](const schema::KeyPart& part) {
    return !part.collated && part.path.empty();
  };
  std::vector<const schema::Index*> indexes;
  for (const schema::Index& index : target.space.indexes) {
    // On a cluster, a secondary key is unique only within each replica set.
    if (index.unique && (indexes.empty() || !target.space.bucket_field)) {
      const bool foreseeable = !index.functional && std::ranges::all_of(index.parts, exact) &&
                               target.rewrites == base::Rewrites::nothing;
      indexes.push_back(foreseeable ? &index : nullptr);
    }
  }
  return indexes;
}

}  // namespace

FileStamps::FileStamps(const std::vector<std::string>& inputs)
    : inputs_(inputs), stamps_(inputs.size()) {
  std::ranges::transform(inputs, stamps_.begin(), stamp_of);
}

void FileStamps::check() const {
  for (std::size_t index = 0; index < inputs_.size(); ++index) {
    if (stamp_of(inputs_[index]) != stamps_[index]) {
      throw base::Error(fmt::format("{} changed while it was read; run again once it is complete",
                                    inputs_[index]));
    }
  }
}

void CutFinder::add(const Row& row) {
  if (!row.lacks_line_ending) {
    last_whole_ = row.position;
  } else if (row.state == State::rejected && row.tuple.empty() && last_whole_ &&
             base::file_of(*last_whole_) == base::file_of(row.position)) {
    cut_ = row.position;
  }
}

std::string CutFinder::complaint(const std::vector<std::string>& inputs) const {
  if (!cut_) {
    return {};
  }
  return fmt::format(
      "the input seems cut short, as it ends inside the bad row on line {} (if it is whole, end "
      "that line with a line break)",
      base::position_text(*cut_, inputs));
}

Check::Check(Run& run, const target::Description& target, std::optional<ledger::Progress> earlier,
             bool keep_rows)
    : run_(run),
      earlier_(std::move(earlier)),
      start_(open_start(run.options, target, new_progress(run.inputs), run.loop, false)),
      rejects_(target, false, run.file.directory()),
      indexes_(foreseeable_indexes(run.options, target)) {
  if (keep_rows) {
    start_.parked = std::make_unique<Parking>(target, false, run.file.directory());
  }
  std::vector<batch::KeySet> keys(indexes_.size(), batch::KeySet(2));
  while (!over_budget_ || earlier_) {
    auto chunk = start_.feed->next();
    if (!chunk) {
      break;
    }
    if (start_.parked) {
      start_.parked->park(*chunk);
    }
    for (Row& row : chunk->rows) {
      whole_.add(row);
      cuts_.add(row);
      last_position_ = row.position;
      if (earlier_ && earlier_->is_settled(row.position)) {
        settled_earlier_.add(row);
      }
      if (!over_budget_) {
        judge(row, keys);
      }
      if (row.state != State::rejected || over_budget_.value_or(row.position) < row.position) {
        row.state = State::ignored;
      }
    }
    rejects_.park(*chunk);
    start_.feed->recycle(std::move(chunk));
    run.observer(counters_, start_.feed->fraction(whole_.rows));
  }
}

void Check::judge(Row& row, std::vector<batch::KeySet>& keys) {
  const auto key = [&](std::size_t index) {
    if (indexes_[index] == nullptr) {
      return std::uint64_t{0};
    }
    const std::uint64_t hash = index == 0 ? row.key : row.other_keys[index - 1];
    // A key that comes with buckets of its own may be on several replica sets.
    return hash == 0 || !row.own_bucket ? hash : hash + row.bucket;
  };
  bool duplicate = false;
  for (std::size_t index = 0; row.state == State::ready && index < keys.size(); ++index) {
    duplicate = keys[index].contains(key(index));
    if (duplicate) {
      row.reject(fmt::format("Duplicate key: an earlier line has the same in unique index {}",
                             base::quoted(indexes_[index]->name)));
    }
  }
  for (std::size_t index = 0; row.state == State::ready && index < keys.size(); ++index) {
    keys[index].insert(key(index));
  }
  tuple_bytes_ += row.tuple.size();
  counters_.add(row);
  const batch::Options& policy = run_.options.batch;
  if (row.state == State::rejected &&
      ((duplicate && policy.on_duplicate == batch::OnDuplicate::stop) ||
       policy.error_budget.is_exceeded(counters_.errors, counters_.read()))) {
    over_budget_ = row.position;
  }
}

bool Check::continues_earlier() const {
  if (!earlier_ || earlier_->settled != settled_earlier_ ||
      earlier_->binding->mapping != start_.progress.binding->mapping) {
    return false;
  }
  // Rows in doubt may be stored, and must not be left over from another input.
  return earlier_->end_reached ? last_position_ <= earlier_->last_position
                               : earlier_->in_doubt.empty() || earlier_->checked == whole_;
}

bool Check::passes() {
  if (!over_budget_) {
    return true;
  }
  ledger::Options files = run_.options.ledger;
  files.success.reset();
  const ledger::Paths paths(files);
  ledger::Ledger ledger(paths, start_.progress,
                        "check of the input for space " + base::quoted(run_.options.target.space));
  while (const auto chunk = rejects_.take()) {
    ledger.record(*chunk->origin, chunk->rows);
  }
  ImportResult& result = run_.result;
  result.ending = ImportResult::Ending::too_many_rejects;
  result.error = fmt::format("stopped at the rejected row on line {}",
                             base::position_text(*over_budget_, run_.inputs));
  ledger.note(result.error);
  ledger.flush();
  result.started = true;
  result.counters = counters_;
  result.first_rejects = ledger.first_rejects();
  result.reasons = ledger.reasons();
  result.error_files = ledger.error_files();
  result.log_file = paths.log();
  return false;
}

Start Check::start(const target::Description& target) {
  if (!start_.parked) {
    return open_start(run_.options, target, start_.progress, run_.loop, true);
  }
  start_.parked->key_for(target, run_.options.batch);
  start_.progress.binding->server = target.identity;
  return std::move(start_);
}

}  // namespace ttbulk::job
