#include "job/atomic.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "job/check.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::job {
namespace {

using target::Refusal;
using target::Staging;

// Each round rejects what the last one's step refused, which can in turn leave others without a
// row to refer to.
constexpr int kMostRounds = 4;

[[noreturn]] void throw_refused(const std::vector<Refusal>& refusals) {
  throw base::Error(fmt::format("the space refuses {}, such as {}: {}",
                                base::counted(refusals.size(), "staged row"),
                                base::quoted(refusals.front().row, 200), refusals.front().reason));
}

void remove_staging(Run& run, target::Masters& masters, Staging& staging) {
  run.retrying(masters, [&] { staging.remove(); });
}

// From the masters' logs, so that a later run notices a failover that has lost the step.
void publish(Run& run, target::Masters& masters, ledger::Progress draft) {
  draft.acknowledged = masters.vclocks();
  run.file.publish(std::move(draft));
  masters.refresh_routers();
}

class AtomicLoad {
 public:
  AtomicLoad(Run& run, target::Masters& masters, const Staging::Plan& plan, target::Target* real)
      : run_(run),
        masters_(masters),
        plan_(plan),
        real_(real),
        staging_(masters, run.options.target) {}

  void run(const std::function<Start(target::Target&)>& start) {
    const FileStamps stamps(run_.inputs);
    for (int round = 1; stage(start); ++round) {
      stamps.check();
      const std::vector<Refusal> refusals = take_step();
      if (refusals.empty()) {
        return;
      }
      if (round == kMostRounds || staging_.state().begun) {
        throw_refused(refusals);
      }
      base::notice(fmt::format("the space refuses {}; loading again to find the lines",
                               base::counted(refusals.size(), "staged row")));
      refused_.append_range(refusals);
      run_.file.discard_draft(draft_);
      remove_staging(run_, masters_, staging_);
    }
  }

  // Makes the result and the files say what has happened, whatever that is, and frees the server's
  // memory if it can. Returns what the user should know of the space, if the load is not committed.
  std::string finish() {
    ImportResult& result = run_.result;
    if (!committed_) {
      static_cast<void>(run_.file.take_held());
      result.counters.pending += std::exchange(result.counters.imported, 0);
      draft_.drafts = std::exchange(result.success_files, {});
      result.progress_file.clear();
    }
    std::string unfinished =
        "the step that commits the rows may be done in part; the same command completes it";
    try {
      if (!committed_ && !stepping_) {
        unfinished.clear();
        run_.file.discard_draft(draft_);
      }
      masters_.recover();
      if (!committed_ && stepping_) {
        if (staging_.state().begun) {
          return unfinished;
        }
        unfinished.clear();
        run_.file.discard_draft(draft_);
      }
      staging_.remove();
    } catch (const base::Error& error) {
      base::notice(fmt::format("the staging spaces are left to the next run: {}", error.what()));
    }
    return committed_ ? "" : unfinished.empty() ? "nothing was committed" : unfinished;
  }

 private:
  bool stage(const std::function<Start(target::Target&)>& start) {
    stepping_ = false;
    try {
      staged_ = staging_.open(run_.loop, plan_, real_, refused_);
    } catch (const iproto::RequestError& error) {
      throw base::Error("cannot make the staging spaces: " +
                        target::request_trouble(error.code(), error.what()).message);
    }
    run_.result.route = staged_->description().route;
    Start top = start(*staged_);
    if (!reserved_keys_.empty()) {
      top.progress.reserved_keys = std::move(reserved_keys_);
    }
    CutFinder cuts;
    top.witness = [&](std::span<const base::Row> rows) {
      std::ranges::for_each(rows, [&](const base::Row& row) { cuts.add(row); });
    };
    run_.file.hold_back();
    run_.result.error.clear();
    const bool complete = run_.load(std::move(top), *staged_, true);
    draft_ = run_.file.take_held();
    reserved_keys_ = std::exchange(draft_.reserved_keys, {});
    draft_.staging = masters_.run_id();
    draft_.drafts = run_.result.success_files;
    if (complete && plan_.clear) {
      if (const std::string cut = cuts.complaint(run_.inputs); !cut.empty()) {
        throw base::Error(cut);
      }
      run_.check_not_empty(run_.result.counters);
    }
    return complete;
  }

  std::vector<Refusal> take_step() {
    run_.retrying(masters_, [&] {
      // Fails if a new master lacks any of the rows.
      staged_->recover();
      staging_.seal();
    });
    std::vector<Refusal> refusals;
    if (masters_.size() > 1) {
      run_.retrying(masters_, [&] { refusals = staging_.rehearse(); });
    }
    if (!refusals.empty()) {
      return refusals;
    }
    if (run_.loop.interrupted()) {
      throw base::Interrupted();
    }
    run_.file.save_draft(draft_);
    stepping_ = true;
    const auto began = iproto::Clock::now();
    run_.retrying(masters_, [&] { refusals = staging_.commit(); });
    if (refusals.empty()) {
      base::detail(fmt::format("the step took {:.3f} s",
                               iproto::Seconds(iproto::Clock::now() - began).count()));
      run_.retrying(masters_, [&] { publish(run_, masters_, draft_); });
      committed_ = true;
    }
    return refusals;
  }

  Run& run_;
  target::Masters& masters_;
  const Staging::Plan& plan_;
  target::Target* real_;
  Staging staging_;
  std::unique_ptr<target::Target> staged_;
  std::vector<Refusal> refused_;
  // A line keeps its key from round to round, so that a refusal hits no other line like it.
  std::vector<base::KeyBlock> reserved_keys_;
  ledger::Progress draft_;
  bool stepping_ = false;
  bool committed_ = false;
};

void check_success_can_wait(const ledger::Options& files) {
  const std::filesystem::path path = files.state_dir / files.success.value_or("/dev/null");
  if (std::filesystem::is_other(path) && path != "/dev/null") {
    throw base::UsageError(
        "under --atomic, --success must name a file: a pipe would be given rows before they are "
        "committed");
  }
}

}  // namespace

bool settle_leftovers(Run& run, target::Masters& masters) {
  const std::string& space = run.options.target.space;
  const std::optional<ledger::Progress> draft = run.file.load_draft();
  const std::string draft_name = ledger::draft_of(run.file.path());
  if (draft && (draft->binding->space != space || !masters.obstacle().empty())) {
    throw base::Error(fmt::format(
        "{} tells of an atomic load of space {} that may be committed in part; run that command "
        "again first, or give this job its own --state-dir",
        draft_name, base::quoted(draft->binding->space)));
  }
  if (!masters.obstacle().empty()) {
    return false;
  }
  Staging staging(masters, run.options.target);
  const Staging::State state = staging.state();
  if (state.begun) {
    base::notice("completing the step that an earlier run had begun");
    std::vector<Refusal> refusals;
    run.retrying(masters, [&] { refusals = staging.commit(); });
    if (!refusals.empty()) {
      throw_refused(refusals);
    }
  } else if (state.exists) {
    base::notice("removing the staging spaces that an earlier run has left");
  }
  const bool own = draft && draft->staging == state.id;
  if (own && state.begun) {
    publish(run, masters, *draft);
  } else if (draft && !own && draft->emptied_by.empty()) {
    throw base::Error(fmt::format(
        "whether the last atomic load was committed is not known, as its staging spaces are not on "
        "this server; look at the space, and then remove {}",
        draft_name));
  } else if (draft) {
    if (!own) {
      // It may have replaced the rows that the progress speaks of.
      run.file.discard();
    }
    run.file.discard_draft(*draft);
  }
  if (state.exists) {
    remove_staging(run, masters, staging);
  }
  return own && state.begun;
}

void load_atomically(Run& run, target::Masters& masters, const Staging::Plan& plan,
                     target::Target* real, const std::function<Start(target::Target&)>& start) {
  check_success_can_wait(run.options.ledger);
  AtomicLoad load(run, masters, plan, real);
  try {
    load.run(start);
  } catch (const base::UsageError&) {
    load.finish();
    throw;
  } catch (const std::exception& failure) {
    run.result.ending =
        run.interrupted ? ImportResult::Ending::interrupted : ImportResult::Ending::failed;
    run.result.error = failure.what();
  }
  if (const std::string state = load.finish(); !state.empty()) {
    run.result.error += "; " + state;
  }
  run.verify();
}

}  // namespace ttbulk::job
