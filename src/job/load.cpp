#include "job/load.hpp"

#include <fmt/ranges.h>

#include "ttbulk/base/text.hpp"
#include "ttbulk/batch/batcher.hpp"
#include "ttbulk/ledger/ledger.hpp"

namespace ttbulk::job {
namespace {

using iproto::Clock;
using iproto::Seconds;
using Ending = ImportResult::Ending;

constexpr Seconds kSaveInterval{0.25};
// A long list of rejected lines makes a save slow, so saves grow rarer and the total stays linear.
constexpr Seconds kSaveIntervalPerEntry{2e-6};
// How long a run that is ending waits for the replies that are due.
constexpr Seconds kDrainTime{2};

class Load {
 public:
  Load(const ImportOptions& options, const ledger::Paths& paths, Start start,
       target::Target& target, ledger::ProgressFile& file, iproto::Loop& loop, ImportResult& result)
      : start_(std::move(start)),
        target_(target),
        file_(file),
        loop_(loop),
        result_(result),
        paths_(paths),
        budget_(options.batch.error_budget),
        ledger_(paths, start_.progress,
                fmt::format(
                    "import of {} into space {} on {}", fmt::join(start_.progress.inputs, ", "),
                    base::quoted(options.target.space), options.target.addresses.front().text())),
        batcher_(target, loop, options.target, options.batch,
                 {start_.progress.rewrites, start_.progress.reserved_keys,
                  start_.progress.settled.rows != 0},
                 start_.progress.inputs),
        receiver_{[this](const base::Origin& origin, std::span<base::Row> rows) {
                    ledger_.record(origin, rows);
                    if (start_.witness) {
                      start_.witness(rows);
                    }
                  },
                  [this](std::unique_ptr<batch::RowChunk> chunk) {
                    start_.feed->recycle(std::move(chunk));
                  }} {
    ledger_.count_ignored(start_.ignored);
  }

  void run(const Observer& observer) {
    result_.ending = Ending::reached_end;
    noting_failure([&] { pump(observer); });
    batcher_.wind_up(result_.ending == Ending::interrupted ? Seconds(0) : kDrainTime, receiver_);
    if (const auto line = batcher_.over_budget()) {
      end(Ending::too_many_rejects, describe_stop(*line));
    }
    if (lost_writes_) {
      ledger_.retract_imported();
    }
    if (!result_.error.empty()) {
      ledger_.note(result_.error);
    }
    noting_failure([&] { ledger_.flush(); });
    noting_failure([&] { save_last(); });
    report();
  }

 private:
  void pump(const Observer& observer) {
    std::optional<Clock::time_point> interrupted_at;
    for (;;) {
      if (loop_.interrupted() && !interrupted_at) {
        interrupted_at = Clock::now();
        batcher_.halt();
      }
      take_rows();
      announce();
      batcher_.advance(file_.horizon());
      batcher_.hand_over(receiver_);
      if (interrupted_at && (batcher_.finished() || Clock::now() - *interrupted_at > kDrainTime)) {
        throw base::Interrupted();
      }
      if (batcher_.finished()) {
        break;
      }
      announce();
      observer(ledger_.counters(), start_.feed->fraction(ledger_.counters().read()));
      // Handing over may have made room for rows that are waiting.
      loop_.wait(take_rows() ? Seconds(0) : kSaveInterval);
    }
    if (input_failure_ && !batcher_.over_budget()) {
      std::rethrow_exception(input_failure_);
    }
  }

  // Returns whether there was anything to take.
  bool take_rows() {
    bool took = false;
    try {
      while (batcher_.wants_rows()) {
        auto chunk = start_.parked ? start_.parked->take() : nullptr;
        if (!chunk) {
          chunk = start_.feed->poll();
        }
        if (chunk) {
          batcher_.admit(std::move(chunk));
        } else if (start_.feed->ended()) {
          batcher_.close_input();
        } else {
          break;
        }
        took = true;
      }
    } catch (const std::exception&) {
      // The rows before the failure are still imported.
      input_failure_ = std::current_exception();
      batcher_.close_input();
      took = true;
    }
    return took;
  }

  // No row is sent before the progress file says that it may have been.
  void announce() {
    if (file_.busy()) {
      return;
    }
    const std::size_t entries = ledger_.progress_size();
    const std::optional<base::Position> horizon = batcher_.wanted_horizon(entries / 2);
    const bool stale = ledger_.counters().read() != rows_saved_ &&
                       Clock::now() - saved_at_ >
                           kSaveInterval + kSaveIntervalPerEntry * static_cast<double>(entries);
    if (horizon || stale) {
      ledger_.flush();
      horizon_ = horizon.value_or(horizon_);
      file_.save_in_background(progress(horizon_), horizon_);
      rows_saved_ = ledger_.counters().read();
      saved_at_ = Clock::now();
    }
  }

  [[nodiscard]] ledger::Progress progress(base::Position horizon) const {
    ledger::Progress progress = ledger_.progress(horizon);
    batch::Inheritance known = batcher_.bequest();
    progress.end_reached = false;
    progress.rewrites = known.rewrites;
    progress.reserved_keys = std::move(known.reserved_keys);
    progress.generates_keys = progress.generates_keys || batcher_.generates_keys();
    progress.acknowledged = target_.acknowledged();
    return progress;
  }

  void save_last() {
    const bool reached_end = result_.ending == Ending::reached_end;
    if (!reached_end && horizon_ == 0 && !ledger_.has_log()) {
      return;
    }
    ledger::Progress last = progress(0);
    if (reached_end) {
      last.end_reached = true;
      // Whatever the earlier run left after the last row is no longer in the input.
      last.in_doubt.clear();
      last.retry.erase(ledger::range_from(last.retry, ledger_.booked_through() + 1),
                       last.retry.end());
    }
    if (lost_writes_) {
      last.unsettle();
    }
    file_.save(last);
    result_.progress_file = file_.path();
  }

  [[nodiscard]] std::string describe_stop(base::Position line) const {
    const std::string where = base::position_text(line, start_.progress.inputs);
    const base::Position last = ledger_.booked_through();
    const bool over_limit = budget_.percent || budget_.rows.value_or(0) != 0;
    const std::string_view cause = over_limit ? "by --max-errors " : "";
    return fmt::format("stopped {}at the rejected row on line {}{}", cause, where,
                       last <= line
                           ? ""
                           : fmt::format("; the rows up to line {} were already under way",
                                         base::position_text(last, start_.progress.inputs)));
  }

  // The first cause is the one that is reported, though a failure adds to a plain stop.
  void end(Ending ending, const std::string& message) {
    if (result_.ending == Ending::reached_end) {
      result_.ending = ending;
      result_.error = message;
    } else if (ending == Ending::failed && !result_.error.ends_with(message)) {
      result_.error += "; " + message;
    }
  }

  template <typename Work>
  void noting_failure(Work work) {
    try {
      work();
    } catch (const base::Interrupted& signal) {
      end(Ending::interrupted, signal.what());
    } catch (const target::LostWrites& loss) {
      lost_writes_ = true;
      end(Ending::failed,
          fmt::format("{}, so rows may be lost; a resume checks every row again", loss.what()));
    } catch (const std::exception& failure) {
      end(Ending::failed, failure.what());
    }
  }

  void report() {
    result_.started = true;
    result_.counters = ledger_.counters();
    result_.first_rejects = ledger_.first_rejects();
    result_.reasons = ledger_.reasons();
    result_.success_files = ledger_.success_files();
    result_.error_files = ledger_.error_files();
    result_.log_file = ledger_.has_log() ? paths_.log().string() : "";
  }

  Start start_;
  target::Target& target_;
  ledger::ProgressFile& file_;
  iproto::Loop& loop_;
  ImportResult& result_;
  const ledger::Paths& paths_;
  batch::ErrorBudget budget_;
  ledger::Ledger ledger_;
  batch::Batcher batcher_;
  batch::Window::Receiver receiver_;

  std::exception_ptr input_failure_;
  bool lost_writes_ = false;
  base::Position horizon_ = 0;
  std::uint64_t rows_saved_ = start_.ignored;
  Clock::time_point saved_at_ = Clock::now();
};

}  // namespace

void load(const ImportOptions& options, const ledger::Paths& paths, Start start,
          target::Target& target, ledger::ProgressFile& file, iproto::Loop& loop,
          const Observer& observer, ImportResult& result) {
  Load(options, paths, std::move(start), target, file, loop, result).run(observer);
}

}  // namespace ttbulk::job
