#include "ttbulk/job/import.hpp"

#include <fmt/core.h>

#include "job/dry_run.hpp"
#include "job/load.hpp"
#include "job/verify.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/batch/backoff.hpp"

namespace ttbulk::job {
namespace {

void describe_fields(const schema::Space& space) {
  for (std::uint32_t field = 0; field < space.fields.size(); ++field) {
    base::detail("the space has " + space.describe_field(field));
  }
}

// A wrong address or password fails at once; only a server that says it is starting is waited for.
std::unique_ptr<target::Target> connect(const ImportOptions& options, iproto::Loop& loop,
                                        ImportResult& result) {
  for (batch::Backoff backoff(loop, options.batch.retry);;) {
    try {
      auto target = target::open_target(loop, options.target);
      result.route = target->description().route;
      base::notice(fmt::format("route {}: {}", result.route, target->description().reason));
      describe_fields(target->description().space);
      return target;
    } catch (const iproto::RequestError& error) {
      if (error.code() != iproto::code::kLoading) {
        throw;
      }
      backoff.wait(error.what());
    }
  }
}

void run_stages(const ImportOptions& options, iproto::Loop& loop, const Observer& observer,
                ImportResult& result) {
  const ledger::Paths paths(options.ledger);
  const std::vector<std::string> inputs = reader::list_inputs(
      options.inputs, [&](const std::filesystem::path& path) { return paths.is_own(path); },
      options.reader.remote, [&] { return loop.interrupted(); });
  if (options.target.dry_run) {
    dry_run(options, inputs, *connect(options, loop, result), loop, observer, result);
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
  const auto target = connect(options, loop, result);
  Start start = find_start(options, inputs, *target, progress, loop);
  std::optional<StoredRows> stored;
  if (options.verify) {
    start.witness = std::bind_front(
        &StoredRows::keep, &stored.emplace(target->description(), start.progress.inputs, loop));
  }
  load(options, paths, std::move(start), *target, progress, loop, observer, result);
  if (stored && result.ending == ImportResult::Ending::reached_end) {
    result.verification = stored->verify(options.target);
  }
}

}  // namespace

ImportResult run_import(const ImportOptions& options, const std::atomic<bool>& interrupted,
                        const Observer& observer) {
  const auto began = iproto::Clock::now();
  ImportResult result;
  try {
    iproto::Loop loop(interrupted);
    run_stages(options, loop, observer, result);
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
