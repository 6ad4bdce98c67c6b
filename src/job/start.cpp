#include "job/start.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <set>
#include <utility>

#include "ttbulk/base/log.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::job {
namespace {

using ledger::Progress;

// A few rows may recur by chance; one sample in eight means that the inputs overlap.
constexpr std::size_t kSamplesPerRepeat = 8;

bool intersect(const std::set<std::string>& left, const std::set<std::string>& right) {
  return std::ranges::any_of(left, [&](const std::string& name) { return right.contains(name); });
}

bool same_server(const base::Identity& then, const base::Identity& now) {
  if (!then.replica_sets.empty() && !now.replica_sets.empty()) {
    return intersect(then.replica_sets, now.replica_sets);
  }
  return intersect(then.instances, now.instances) || intersect(then.addresses, now.addresses);
}

// Files that the earlier run knew keep their places, so that a new one in a directory moves
// nothing.
std::vector<std::string> known_first(const std::vector<std::string>& inputs,
                                     const std::vector<std::string>& known) {
  std::multiset<std::string> left(inputs.begin(), inputs.end());
  std::vector<std::string> ordered;
  for (const auto* names : {&known, &inputs}) {
    for (const std::string& name : *names) {
      if (left.extract(name)) {
        ordered.push_back(name);
      }
    }
  }
  return ordered;
}

ledger::Binding binding_of(const ImportOptions& options, const target::Description& target,
                           std::string mapping) {
  const batch::Part part = options.batch.part;
  return {target.identity, options.target.space, options.operation, std::move(mapping),
          fmt::format("{}/{}", part.number, part.count)};
}

[[noreturn]] void refuse_to_resume(const ledger::ProgressFile& file, std::string_view reason) {
  throw base::Error(fmt::format(
      "cannot resume from {}: {}. Nothing was written. Undo the difference, give this job "
      "its own --state-dir, or run without --progress to import from the top",
      file.path().string(), reason));
}

// What the part of the input that an earlier run covered holds now.
struct Survey {
  ledger::Fingerprint settled;
  std::optional<std::uint64_t> first_row;
  // The earlier run's samples that occur in it, on any line.
  std::set<std::uint64_t> repeats;
};

class Starter {
 public:
  Starter(const ImportOptions& options, const std::vector<std::string>& inputs,
          target::Target& target, ledger::ProgressFile& file, iproto::Loop& loop, bool again)
      : options_(options),
        inputs_(inputs),
        target_(target),
        file_(file),
        loop_(loop),
        again_(again) {}

  Start from_the_top() { return open(new_progress(inputs_)); }

  Start resume(Progress earlier) {
    const std::optional<ledger::Binding> binding = earlier.binding;
    if (binding) {
      check_target(*binding, options_, target_.description(), file_);
    } else {
      const Progress fresh = new_progress({});
      earlier.job_start_ns = fresh.job_start_ns;
      earlier.seed = fresh.seed;
    }
    Progress continued = earlier;
    continued.inputs = known_first(inputs_, earlier.inputs);
    Start start = open(continued);
    const database::Declaration source =
        start.feed->declaration().value_or(database::Declaration());
    const Survey found = survey(start);
    const bool changed = binding && found.settled != earlier.settled;
    // Rows that have moved are found again by their keys.
    const bool goes_by_key = source.live && !source.key.empty() && !start.progress.generates_keys &&
                             !options_.mode.atomic;
    if (source.live && !goes_by_key) {
      check_live_source(start.progress, changed);
    }
    // Keys lead back only to rows of the same database.
    if (changed && (!goes_by_key || earlier.inputs != inputs_)) {
      start = {};
      return with_new_input(earlier, found);
    }
    if (binding && binding->mapping != start.progress.binding->mapping) {
      refuse(fmt::format("its columns were matched as {}, and now as {}", binding->mapping,
                         start.progress.binding->mapping));
    }
    if (changed) {
      start = {};
      return after_loss(std::move(continued), "the table has changed since the last run");
    }
    start.progress.settled = found.settled;
    start.ignored = found.settled.rows;
    try {
      target_.set_acknowledged(earlier.acknowledged);
      target_.recover();
    } catch (const target::LostWrites& loss) {
      start = {};
      return after_loss(std::move(continued), loss.what());
    }
    return start;
  }

 private:
  Start open(Progress progress) {
    return open_start(options_, target_.description(), std::move(progress), loop_,
                      std::exchange(again_, true));
  }

  [[noreturn]] void refuse(std::string_view reason) const { refuse_to_resume(file_, reason); }

  Survey survey(Start& start) const {
    start.parked = std::make_unique<Parking>(target_.description(), options_.target.replace,
                                             file_.directory());
    Survey found;
    std::set<std::uint64_t> samples;
    if (start.progress.generates_keys) {
      samples.insert(start.progress.samples.begin(), start.progress.samples.end());
    }
    for (base::Position reached = 0; reached < start.progress.last_position;) {
      auto chunk = start.feed->next();
      if (!chunk) {
        break;
      }
      for (const base::Row& row : chunk->rows) {
        if (row.state == base::Row::State::ignored) {
          found.settled.add(row);
        }
        found.first_row = found.first_row.value_or(row.digest);
        if (samples.contains(row.digest)) {
          found.repeats.insert(row.digest);
        }
        reached = row.position;
      }
      start.parked->park(*chunk);
      start.feed->recycle(std::move(chunk));
    }
    return found;
  }

  [[nodiscard]] bool can_read_again() const {
    return std::ranges::all_of(inputs_, reader::can_read_again);
  }

  // For a database's rows that no key leads back to.
  void check_live_source(const Progress& earlier, bool changed) const {
    if (earlier.generates_keys && !earlier.in_doubt.empty() && !changed &&
        options_.batch.in_doubt != batch::InDoubt::resend) {
      refuse(
          "keys are generated, so the rows in doubt are known only by their places, and a "
          "database's rows may have moved (if none has changed, add --in-doubt=resend)");
    }
    if (changed && !earlier.end_reached && !earlier.generates_keys) {
      refuse(
          "rows that were imported have changed or moved, and a query or a table without a "
          "primary key cannot be resumed safely then (ORDER BY keeps a query's rows in place)");
    }
  }

  Start with_new_input(const Progress& earlier, const Survey& found) {
    if (!earlier.end_reached) {
      refuse(
          "the last run stopped short, and rows that it imported have changed or moved in the "
          "input");
    }
    if (!found.repeats.empty() &&
        (found.repeats.contains(found.first_row.value_or(0)) ||
         found.repeats.size() * kSamplesPerRepeat >= earlier.samples.size())) {
      refuse(
          "the input has changed but still has rows already imported, and their keys are "
          "generated, so they would be stored twice");
    }
    if (earlier.generates_keys && earlier.inputs != inputs_) {
      refuse(
          "it belongs to other files, and keys are generated, so rows that were imported before it "
          "would be stored twice");
    }
    if (!can_read_again()) {
      refuse(
          "the input differs from the last run's, and stdin or a pipe cannot be read again from "
          "the top");
    }
    base::notice("the input is new since the last run, so it is imported from the top");
    file_.keep_if_unfinished();
    return from_the_top();
  }

  Start after_loss(Progress earlier, std::string_view loss) {
    earlier.unsettle();
    target_.set_acknowledged({});
    target_.recover();
    if (!can_read_again()) {
      file_.save(earlier);
      throw base::Error(fmt::format("{}; run the same command again to check every row", loss));
    }
    base::notice(fmt::format("{}; checking every row again", loss));
    return open(std::move(earlier));
  }

  const ImportOptions& options_;
  const std::vector<std::string>& inputs_;
  target::Target& target_;
  ledger::ProgressFile& file_;
  iproto::Loop& loop_;
  bool again_;
};

}  // namespace

Progress new_progress(std::vector<std::string> inputs) {
  Progress progress;
  progress.inputs = std::move(inputs);
  progress.job_start_ns =
      std::chrono::system_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
  std::random_device entropy;
  progress.seed = std::uniform_int_distribution<std::uint64_t>()(entropy);
  return progress;
}

Start open_start(const ImportOptions& options, const target::Description& target, Progress progress,
                 iproto::Loop& loop, bool again) {
  Start start;
  start.feed = std::make_unique<Feed>(options, target, progress, loop, again);
  start.progress = std::move(progress);
  start.progress.start_time = ledger::timestamp_now();
  start.progress.binding = binding_of(options, target, start.feed->mapping());
  start.progress.generates_keys = start.progress.generates_keys || start.feed->generates_keys();
  return start;
}

void check_target(const ledger::Binding& earlier, const ImportOptions& options,
                  const target::Description& target, const ledger::ProgressFile& file) {
  const ledger::Binding now = binding_of(options, target, "");
  if (!same_server(earlier.server, now.server)) {
    refuse_to_resume(file, "it belongs to another server");
  }
  if (earlier.space != now.space) {
    refuse_to_resume(file, "it belongs to another space, " + base::quoted(earlier.space));
  }
  if (earlier.operation != now.operation) {
    refuse_to_resume(file, "it belongs to another operation, " + earlier.operation);
  }
  if (earlier.part != now.part) {
    refuse_to_resume(file, "it belongs to another --part, " + earlier.part);
  }
}

Start find_start(const ImportOptions& options, const std::vector<std::string>& inputs,
                 target::Target& target, ledger::ProgressFile& file, iproto::Loop& loop,
                 bool again) {
  Starter starter(options, inputs, target, file, loop, again);
  std::optional<Progress> earlier = options.resume ? file.load() : std::nullopt;
  if (!earlier) {
    file.keep_if_unfinished();
    return starter.from_the_top();
  }
  // A run that stored nothing binds this one to nothing.
  if (earlier->binding && !earlier->stored_any()) {
    return starter.from_the_top();
  }
  return starter.resume(std::move(*earlier));
}

}  // namespace ttbulk::job
