#include "ttbulk/job/import.hpp"

#include <fmt/core.h>

#include "job/dry_run.hpp"
#include "job/modes.hpp"

namespace ttbulk::job {
namespace {

// Set where a dry run has no space to convert for but the one that --create would make.
std::optional<Destination> destination_of_design(const ImportOptions& options, iproto::Loop& loop) {
  if (options.target.addresses.empty()) {
    return Destination();
  }
  if (!options.mode.create) {
    return std::nullopt;
  }
  const auto masters = connect_masters(options, loop);
  if (!options.mode.drop && masters->find_space() == target::Masters::Presence::everywhere) {
    return std::nullopt;
  }
  return Destination{masters->version(), masters->sharded()};
}

void run_stages(const ImportOptions& options, iproto::Loop& loop,
                const std::atomic<bool>& interrupted, const Observer& observer,
                ImportResult& result) {
  const ledger::Paths paths(options.ledger);
  const std::vector<std::string> inputs = reader::list_inputs(
      options.inputs, [&](const std::filesystem::path& path) { return paths.is_own(path); },
      options.reader.remote, [&] { return loop.interrupted(); });
  if (options.target.dry_run) {
    if (const auto destination = destination_of_design(options, loop)) {
      dry_run_design(options, inputs, *destination, interrupted, observer, result);
    } else {
      dry_run(options, inputs, *connect(options, loop, result), loop, observer, result);
    }
    return;
  }
  for (const std::filesystem::path& output : {paths.log(), paths.progress()}) {
    if (ledger::is_input(output, inputs)) {
      throw base::UsageError(
          fmt::format("{} is an input, and this run would write to it; give another --state-dir",
                      output.string()));
    }
  }
  if (!options.ledger.state_dir.empty()) {
    std::filesystem::create_directories(options.ledger.state_dir);
  }
  ledger::ProgressFile progress(paths.progress(), [&] { loop.wake(); });
  Run run{options, inputs, progress, loop, interrupted, observer, result};
  if (options.mode.create || options.mode.truncate || options.mode.atomic ||
      progress.load_draft()) {
    import_in_mode(run);
    return;
  }
  const auto target = connect(options, loop, result);
  run.check_archives();
  run.load(find_start(options, inputs, *target, progress, loop, false), *target);
  run.verify();
}

}  // namespace

ImportResult run_import(const ImportOptions& options, const std::atomic<bool>& interrupted,
                        const Observer& observer) {
  const auto began = iproto::Clock::now();
  ImportResult result;
  try {
    iproto::Loop loop(interrupted);
    run_stages(options, loop, interrupted, observer, result);
  } catch (const base::UsageError&) {
    throw;
  } catch (const std::exception& failure) {
    result.ending = interrupted ? ImportResult::Ending::interrupted : ImportResult::Ending::failed;
    result.error = failure.what();
  }
  result.time = iproto::Clock::now() - began;
  return result;
}

}  // namespace ttbulk::job
