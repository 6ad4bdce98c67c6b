#include "job/modes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "job/atomic.hpp"
#include "job/check.hpp"
#include "job/design.hpp"
#include "job/recipe.hpp"
#include "ttbulk/base/hash.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/io/url.hpp"
#include "ttbulk/schema/lua.hpp"

namespace ttbulk::job {
namespace {

using Presence = target::Masters::Presence;

constexpr const char* kChanged =
    "the input changed between its check and its import; run again once it is complete";

class ModeImport {
 public:
  explicit ModeImport(Run& run)
      : run_(run),
        options_(run.options),
        mode_(options_.mode),
        space_(base::quoted(options_.target.space)),
        recipe_(recipe_of(options_)),
        masters_(connect_masters(options_, run.loop)) {}

  void run() {
    const bool completed = take_over();
    resume_ = options_.resume || completed;
    const Presence presence = mode_.create ? masters_->find_space() : Presence::everywhere;
    is_new_ = presence == Presence::nowhere;
    const bool designs = mode_.drop || presence != Presence::everywhere;
    if (designs || mode_.atomic) {
      require_eval(designs ? "--create" : "--atomic");
    }
    if (designs || mode_.atomic || mode_.truncate) {
      spool_pipes(run_.inputs, run_.file.directory(), run_.loop);
    }
    stamps_.emplace(run_.inputs);
    if (designs) {
      designed_.space =
          design_space(options_, run_.inputs, {masters_->version(), masters_->sharded()},
                       run_.interrupted, run_.observer);
      stamps_->check();
    } else if (mode_.create) {
      base::notice(
          fmt::format("space {} exists, and keeps its schema; --drop designs it anew", space_));
    }
    const bool creates_now = is_new_ ? !mode_.atomic : presence == Presence::in_part;
    if (creates_now && !mode_.drop) {
      create();
    }
    if (mode_.atomic) {
      import_atomically(presence == Presence::everywhere);
    } else if (mode_.truncate || mode_.drop) {
      refresh(presence == Presence::everywhere);
    } else if (mode_.schema_only) {
      run_.result.ending = ImportResult::Ending::reached_end;
    } else {
      // Adding rows needs no claim, and others may do the same meanwhile.
      masters_.reset();
      run_.check_archives();
      go_on(*connect_target());
    }
  }

 private:
  // Returns whether an atomic load of this job was completed.
  bool take_over() {
    const bool only_adds = !mode_.truncate && !mode_.drop && !mode_.atomic &&
                           !run_.file.load_draft() &&
                           masters_->find_space() == Presence::everywhere;
    if (only_adds) {
      return false;
    }
    if (masters_->obstacle().empty()) {
      masters_->claim();
    }
    return settle_leftovers(run_, *masters_);
  }

  void require_eval(std::string_view flag) const {
    if (!masters_->obstacle().empty()) {
      throw base::Error(
          fmt::format("{} needs to run Lua on {}: {}; docs/privileges.md lists the rights", flag,
                      masters_->sharded() ? "every master" : "the server", masters_->obstacle()));
    }
  }

  target::Target* connect_target() {
    target_ = connect(options_, run_.loop, run_.result);
    return target_.get();
  }

  // Before the space loses its rows, so that a kill leaves no claim to them.
  void forget_progress() {
    run_.file.discard();
    resume_ = false;
  }

  void create() {
    if (is_new_ || mode_.truncate) {
      forget_progress();
    } else if (const auto earlier = resume_ ? run_.file.load() : std::nullopt;
               earlier && earlier->stored_any()) {
      throw base::Error(fmt::format(
          "cannot resume from {}: some masters lack space {}, and so any rows that it had there. "
          "Nothing was written. Run without --progress, and with --on-exist=skip or --truncate",
          run_.file.path().string(), space_));
    }
    run_.retrying(*masters_, [&] { masters_->create(designed_.space); });
    base::notice(fmt::format("created space {}", space_));
  }

  Start resumed(target::Target& target) {
    resuming_options_ = options_;
    resuming_options_.resume = resume_;
    Start start = find_start(resuming_options_, run_.inputs, target, run_.file, run_.loop,
                             check_.has_value());
    if (!emptied_by().empty() && check_ && !start.progress.stored_any()) {
      throw base::Error(kChanged);
    }
    if (check_) {
      start.progress.checked = check_->fingerprint();
    }
    start.progress.emptied_by = emptied_by();
    return start;
  }

  void go_on(target::Target& target) {
    run_.load(resumed(target), target);
    run_.verify();
  }

  [[nodiscard]] std::string emptied_by() const {
    if (!mode_.drop && !mode_.truncate) {
      return {};
    }
    const std::string how =
        mode_.drop ? fmt::format("drop {:016x}", base::hash(schema::creation_lua(designed_.space)))
                   : "truncate";
    return recipe_.empty() ? how : how + " " + recipe_;
  }

  // The progress of an earlier run that emptied the space in the same way, for the same files.
  std::optional<ledger::Progress> earlier_refresh() {
    std::optional<ledger::Progress> earlier = resume_ && target_ ? run_.file.load() : std::nullopt;
    if (!earlier || !earlier->binding || !earlier->stored_any()) {
      return std::nullopt;
    }
    check_target(*earlier->binding, options_, target_->description(), run_.file);
    const bool same = earlier->emptied_by == emptied_by() && earlier->inputs == run_.inputs &&
                      (earlier->end_reached || !mode_.atomic);
    return same && holds_rows_of(*earlier) ? earlier : std::nullopt;
  }

  // A master that has lost writes may have its old rows back, which only a new refresh removes.
  bool holds_rows_of(const ledger::Progress& earlier) {
    try {
      target_->set_acknowledged(earlier.acknowledged);
      target_->recover();
    } catch (const target::LostWrites& loss) {
      base::notice(fmt::format("{}; loading from the top", loss.what()));
      target_->set_acknowledged({});
      target_->recover();
      return false;
    }
    bool empty = false;
    run_.retrying(*masters_, [&] { empty = masters_->space_is_empty(); });
    return !empty;
  }

  // What the input is converted for.
  [[nodiscard]] const target::Description& shape() const {
    return mode_.drop || !target_ ? designed_ : target_->description();
  }

  // Returns whether the import may go on. Whatever ends it here has changed nothing.
  bool pass_check() {
    if (!check_->passes()) {
      run_.result.error += fmt::format("; space {} is unchanged", space_);
      return false;
    }
    if (!is_new_ && (mode_.truncate || mode_.drop) && !mode_.schema_only) {
      if (const std::string cut = check_->cuts().complaint(run_.inputs); !cut.empty()) {
        throw base::Error(fmt::format("{}; space {} is unchanged", cut, space_));
      }
      run_.check_not_empty(check_->counters());
    }
    stamps_->check();
    return true;
  }

  void refresh(bool exists) {
    // The old space of a --drop may be one that cannot be written to.
    if (!mode_.drop || (exists && resume_ && run_.file.load())) {
      run_.prepare(connect_target()->description());
    }
    // What is not a local file can change or fail between the passes, so it is read only once.
    check_.emplace(run_, shape(), earlier_refresh(), std::ranges::any_of(run_.inputs, io::is_url));
    if (check_->continues_earlier() && !mode_.schema_only) {
      go_on(*target_);
      return;
    }
    if (!pass_check()) {
      return;
    }
    forget_progress();
    if (mode_.drop) {
      run_.retrying(*masters_, [&] { masters_->replace(designed_.space); });
      base::notice(fmt::format("{} space {}", is_new_ ? "created" : "replaced", space_));
    } else {
      run_.retrying(*masters_, [&] { masters_->truncate(); });
      base::notice(fmt::format("emptied space {}", space_));
    }
    if (mode_.schema_only) {
      run_.result.ending = ImportResult::Ending::reached_end;
    } else {
      load_checked(mode_.drop ? *connect_target() : *target_);
    }
  }

  void load_checked(target::Target& target) {
    // So that a master which loses the emptying is found out, though no row has reached it.
    target.set_acknowledged(masters_->vclocks());
    Start start = check_->start(target.description());
    start.progress.checked = check_->fingerprint();
    start.progress.emptied_by = emptied_by();
    ledger::Fingerprint loaded;
    start.witness = [&](std::span<const base::Row> rows) {
      for (const base::Row& row : rows) {
        loaded.add(row);
      }
    };
    if (run_.load(std::move(start), target) && loaded != check_->fingerprint()) {
      forget_progress();
      throw base::Error(kChanged);
    }
    run_.verify();
  }

  void import_atomically(bool exists) {
    const bool defines = mode_.drop || is_new_;
    if (!defines || (exists && resume_ && run_.file.load())) {
      connect_target();
    }
    std::optional<ledger::Progress> earlier =
        emptied_by().empty() ? std::nullopt : earlier_refresh();
    const bool vinyl = !defines && target_->description().space.vinyl;
    if (earlier || vinyl) {
      check_.emplace(run_, shape(), std::move(earlier), false);
    }
    const bool goes_on = (!defines && !mode_.truncate) || (check_ && check_->continues_earlier());
    if (!goes_on && check_ && !pass_check()) {
      return;
    }
    target::Staging::Plan plan{.rows = check_ ? check_->counters().pending : 0,
                               .bytes = check_ ? check_->tuple_bytes() : 0};
    if (!goes_on) {
      plan.clear = !is_new_;
      plan.is_new = is_new_;
      plan.design = defines ? std::optional(designed_.space) : std::nullopt;
    }
    // Every round converts alike, so that a row which the space has refused is known again.
    std::optional<ledger::Progress> first;
    load_atomically(
        run_, *masters_, plan, plan.design ? nullptr : target_.get(), [&](target::Target& staged) {
          Start start = goes_on && (!first || first->stored_any())
                            ? resumed(*target_)
                            : open_start(options_, staged.description(),
                                         first.value_or(new_progress(run_.inputs)), run_.loop,
                                         check_ || first);
          if (!start.progress.in_doubt.empty()) {
            throw base::Error(
                "an earlier run has left rows in doubt; resume it without --atomic first, or run "
                "without --progress");
          }
          if (!goes_on) {
            run_.file.keep_if_unfinished();
            start.progress.emptied_by = emptied_by();
          }
          first = start.progress;
          return start;
        });
  }

  Run& run_;
  const ImportOptions& options_;
  const Mode& mode_;
  std::string space_;
  std::string recipe_;
  std::unique_ptr<target::Masters> masters_;
  bool resume_ = false;
  bool is_new_ = false;
  ImportOptions resuming_options_;
  std::optional<FileStamps> stamps_;
  target::Description designed_;
  std::unique_ptr<target::Target> target_;
  std::optional<Check> check_;
};

}  // namespace

void import_in_mode(Run& run) { ModeImport(run).run(); }

}  // namespace ttbulk::job
