#include "job/dry_run.hpp"

#include <fmt/core.h>

#include "ttbulk/base/log.hpp"

namespace ttbulk::job {
namespace {

// --verbose shows the rest.
constexpr std::uint64_t kRejectsShown = 100;

void convert_all(const ImportOptions& options, const std::vector<std::string>& inputs,
                 const target::Description& target, iproto::Loop& loop, const Observer& observer,
                 ImportResult& result) {
  Feed feed(options, target, new_progress(inputs), loop);
  while (auto chunk = feed.next()) {
    result.started = true;
    for (base::Row& row : chunk->rows) {
      if (row.state == base::Row::State::ready) {
        row.state = base::Row::State::stored;
      } else if (row.state == base::Row::State::rejected) {
        (result.counters.errors < kRejectsShown ? base::alert : base::detail)(
            fmt::format("line {}: {}", base::position_text(row.position, inputs), *row.reason));
        result.reasons.add(*row.reason);
      }
      result.counters.add(row);
    }
    feed.recycle(std::move(chunk));
    observer(result.counters, feed.fraction(result.counters.read()));
  }
  if (result.counters.errors > kRejectsShown) {
    base::notice(
        fmt::format("--verbose lists the rejected rows after the first {}", kRejectsShown));
  }
  result.started = true;
  result.ending = ImportResult::Ending::reached_end;
}

}  // namespace

void dry_run(const ImportOptions& options, const std::vector<std::string>& inputs,
             const target::Target& target, iproto::Loop& loop, const Observer& observer,
             ImportResult& result) {
  convert_all(options, inputs, target.description(), loop, observer, result);
}

void dry_run_design(const ImportOptions& options, const std::vector<std::string>& inputs,
                    const Destination& destination, const std::atomic<bool>& interrupted,
                    const Observer& observer, ImportResult& result) {
  const target::Description target{
      .space = design_space(options, inputs, destination, interrupted, observer)};
  iproto::Loop loop(interrupted);
  convert_all(options, inputs, target, loop, observer, result);
}

}  // namespace ttbulk::job
