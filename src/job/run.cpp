#include "job/run.hpp"

#include <fmt/core.h>

#include "job/load.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/batch/backoff.hpp"
#include "ttbulk/database/mysql_dump/dump.hpp"
#include "ttbulk/io/archives.hpp"
#include "ttbulk/io/spool.hpp"
#include "ttbulk/job/tables.hpp"

namespace ttbulk::job {
namespace {

template <typename Open>
auto once_started(const ImportOptions& options, iproto::Loop& loop, Open open) {
  for (batch::Backoff backoff(loop, options.batch.retry);;) {
    try {
      return open();
    } catch (const iproto::RequestError& error) {
      if (error.code() != iproto::code::kLoading) {
        throw;
      }
      backoff.wait(error.what());
    }
  }
}

}  // namespace

std::unique_ptr<target::Target> connect(const ImportOptions& options, iproto::Loop& loop,
                                        ImportResult& result) {
  auto target =
      once_started(options, loop, [&] { return target::open_target(loop, options.target); });
  const target::Description& found = target->description();
  if (std::exchange(result.route, found.route) != found.route) {
    base::notice(fmt::format("route {}: {}", found.route, found.reason));
  }
  for (std::uint32_t field = 0; field < found.space.fields.size(); ++field) {
    base::detail("the space has " + found.space.describe_field(field));
  }
  return target;
}

std::unique_ptr<target::Masters> connect_masters(const ImportOptions& options, iproto::Loop& loop) {
  return once_started(options, loop,
                      [&] { return std::make_unique<target::Masters>(options.target); });
}

void spool_pipes(const std::vector<std::string>& inputs, const std::filesystem::path& directory,
                 const iproto::Loop& loop) {
  for (const std::string& name : inputs) {
    if (!reader::can_read_again(name)) {
      io::spool(name, directory, [&] { return loop.interrupted(); });
    }
  }
}

void Run::prepare(const target::Description& target) {
  if (options.verify) {
    stored.emplace(target, inputs, loop);
  }
}

void Run::check_archives() const {
  // Under --limit, the first rows of a large archive are wanted at once.
  if (!options.reader.limit) {
    const auto stopping = [this] { return loop.interrupted(); };
    io::check_archives(inputs, stopping, &options.reader.remote);
    io::check_archives(unchecked_archives(options, inputs), stopping);
  }
}

bool Run::load(Start start, target::Target& target, bool staged) {
  if (options.verify) {
    stored.emplace(target.description(), start.progress.inputs, loop);
    start.witness = [this, other = std::move(start.witness)](std::span<const base::Row> rows) {
      stored->keep(rows);
      if (other) {
        other(rows);
      }
    };
  }
  ledger::Options files = options.ledger;
  files.drafts = staged;
  job::load(options, ledger::Paths(files), std::move(start), target, file, loop, observer, result);
  return result.ending == ImportResult::Ending::reached_end;
}

void Run::verify() {
  if (stored && result.ending == ImportResult::Ending::reached_end) {
    result.verification = stored->verify(options.target);
  }
}

void Run::retrying(target::Masters& masters, const std::function<void()>& work) {
  for (batch::Backoff backoff(loop, options.batch.retry);;) {
    try {
      masters.recover();
      work();
      return;
    } catch (const iproto::RequestError& error) {
      const target::Trouble trouble = target::request_trouble(error.code(), error.what());
      if (trouble.remedy == target::Trouble::Remedy::stop) {
        throw base::Error(trouble.message);
      }
      backoff.wait(trouble.message);
    }
  }
}

void Run::check_not_empty(const ledger::Counters& rows) const {
  // A finished dump proves that a table with no rows had none.
  const auto& dumped = options.reader.database.dumped;
  const bool proven = rows.read() == 0 && dumped && !dumped->chunks.empty();
  if (rows.imported + rows.pending == 0 && !proven && !options.mode.allow_empty) {
    throw base::Error(fmt::format(
        "the input has no rows to store, and --allow-empty is needed for that to empty space {}",
        base::quoted(options.target.space)));
  }
}

}  // namespace ttbulk::job
