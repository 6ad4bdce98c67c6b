#include "ttbulk/job/tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "job/run.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/database/mysql_dump/dump.hpp"
#include "ttbulk/io/archives.hpp"
#include "ttbulk/ledger/progress_file.hpp"
#include "ttbulk/reader/input.hpp"
#include "ttbulk/target/masters.hpp"
#include "ttbulk/target/target.hpp"

namespace ttbulk::job {
namespace {

using Ending = ImportResult::Ending;

constexpr std::size_t kRejectsShown = 10;

#if TTBULK_MYSQL_DUMP

using database::mysql_dump::DumpedTable;

// A table's files are told from those of the others by its tag.
ImportOptions options_for(ImportOptions options, DumpedTable table) {
  options.target.space = table.name.table;
  options.ledger.tag = "." + table.name.base + options.ledger.tag;
  options.reader.database.dumped = std::make_shared<DumpedTable>(std::move(table));
  return options;
}

// One job for each table, all of which are known to be complete.
std::vector<ImportOptions> plan_jobs(const ImportOptions& options,
                                     const std::atomic<bool>& interrupted) {
  const database::Options& wanted = options.reader.database;
  const database::mysql_dump::Dump dump(options.inputs.front());
  const bool is_schema = wanted.table.empty() && options.target.space.empty();
  std::vector<ImportOptions> jobs;
  for (const database::mysql_dump::TableName& name :
       is_schema ? dump.choose_schema(wanted) : std::vector{dump.choose_table(wanted)}) {
    if (interrupted) {
      throw base::Interrupted();
    }
    jobs.push_back(options_for(options, dump.describe(name, wanted, {})));
  }
  return jobs;
}

#else

std::vector<ImportOptions> plan_jobs(const ImportOptions& /*options*/,
                                     const std::atomic<bool>& /*interrupted*/) {
  throw base::Error(database::mysql_dump::kNotBuilt);
}

#endif

std::vector<std::string> archives_of(const std::vector<ImportOptions>& jobs) {
  std::vector<std::string> paths;
  for (const ImportOptions& job : jobs) {
    for (const database::mysql_dump::Chunk& chunk : job.reader.database.dumped->chunks) {
      if (chunk.compression != database::mysql_dump::Compression::none) {
        paths.push_back(chunk.path);
      }
    }
  }
  return paths;
}

void announce(const std::vector<ImportOptions>& jobs, std::size_t place) {
  base::notice(fmt::format("table {} of {}: {}", place + 1, jobs.size(), jobs[place].target.space));
}

void add(ledger::Counters& total, const ledger::Counters& more) {
  total.ignored += more.ignored;
  total.imported += more.imported;
  total.errors += more.errors;
  total.parse_errors += more.parse_errors;
  total.skipped += more.skipped;
  total.pending += more.pending;
}

void add_lines(std::vector<std::string>& total, const std::vector<std::string>& more,
               const std::string& space, std::size_t most) {
  for (const std::string& line : more) {
    if (total.size() < most) {
      total.push_back(fmt::format("{}: {}", space, line));
    }
  }
}

void add(Verification& total, const Verification& more, const std::string& space,
         std::size_t most_listed) {
  total.equal += more.equal;
  total.missing += more.missing;
  total.different += more.different;
  total.rejected += more.rejected;
  total.repeated += more.repeated;
  total.extra += more.extra;
  add_lines(total.findings, more.findings, space, most_listed);
  add_lines(total.extras, more.extras, space, most_listed);
}

std::uint64_t bytes_of(const ImportOptions& job) { return job.reader.database.dumped->file_bytes; }

// Turns how far one table is into how far the whole job is.
class Meter {
 public:
  Meter(const std::vector<ImportOptions>& jobs, const Observer& observer) : observer_(observer) {
    for (const ImportOptions& job : jobs) {
      total_ += static_cast<double>(bytes_of(job));
    }
  }

  [[nodiscard]] Observer next(const ImportOptions& job, const ledger::Counters& earlier) {
    const auto bytes = static_cast<double>(bytes_of(job));
    const double before = std::exchange(done_, done_ + bytes);
    const auto observe = [this, before, bytes, earlier](ledger::Counters counters, double share) {
      add(counters, earlier);
      observer_(counters, (before + bytes * std::max(share, 0.0)) / std::max(total_, 1.0));
    };
    return observer_ ? observe : Observer();
  }

 private:
  const Observer& observer_;
  double total_ = 0;
  double done_ = 0;
};

class Importer {
 public:
  Importer(const ImportOptions& options, const Watch& watch, TablesImport& result)
      : options_(options), watch_(watch), result_(result), total_(result.total) {}

  void run() {
    jobs_ = plan_jobs(options_, watch_.interrupted);
    for (const ImportOptions& job : jobs_) {
      result_.tables.push_back({job.target.space});
    }
    check_spaces();
    std::optional<ledger::ProgressFile> lock;
    if (!options_.target.dry_run) {
      lock.emplace(paths_of(schema_tag()).progress(), nullptr);
      if (!options_.reader.limit && !options_.mode.schema_only) {
        io::check_archives(archives_of(jobs_), [this] { return watch_.interrupted.load(); });
      }
      if (!options_.resume && !options_.mode.schema_only) {
        forget_progress();
      }
    }
    Meter meter(jobs_, watch_.observer);
    total_.ending = Ending::reached_end;
    for (std::size_t place = 0; place < jobs_.size() && total_.ending == Ending::reached_end;
         ++place) {
      if (watch_.interrupted) {
        throw base::Interrupted();
      }
      announce(jobs_, place);
      const ImportOptions& job = jobs_[place];
      count(job, result_.tables[place].result.emplace(
                     run_import(job, watch_.interrupted, meter.next(job, total_.counters))));
    }
  }

 private:
  [[nodiscard]] ledger::Paths paths_of(const std::string& tag) const {
    ledger::Options files = options_.ledger;
    files.tag = tag + files.tag;
    return ledger::Paths(std::move(files));
  }

  // What the tags of all the tables start with.
  [[nodiscard]] std::string schema_tag() const {
    const std::string& base = jobs_.front().reader.database.dumped->name.base;
    return "." + (jobs_.size() == 1 ? base + "@" : base.substr(0, base.find('@') + 1));
  }

  // A wrong login or a missing space must cost neither rows nor an earlier run's progress.
  void check_spaces() const {
    iproto::Loop loop(watch_.interrupted);
    if (options_.mode.create) {
      (void)connect_masters(jobs_.front(), loop);
      return;
    }
    for (const ImportOptions& job : jobs_) {
      (void)target::open_target(loop, job.target);
    }
  }

  // Or a resume of this run would take a table that it never reached for done by an earlier one.
  void forget_progress() const {
    for (std::size_t place = 1; place < jobs_.size(); ++place) {
      ledger::ProgressFile(ledger::Paths(jobs_[place].ledger).progress(), nullptr).discard();
    }
  }

  void count(const ImportOptions& job, const ImportResult& table) {
    const std::string& space = job.target.space;
    total_.ending = table.ending;
    total_.started = total_.started || table.started;
    total_.route = table.route.empty() ? total_.route : table.route;
    add(total_.counters, table.counters);
    add_lines(total_.first_rejects, table.first_rejects, space, kRejectsShown);
    total_.reasons.merge(table.reasons);
    if (!table.error.empty()) {
      total_.error = fmt::format("{}: {}", space, table.error);
      if (table.ending == Ending::failed && !table.started && jobs_.size() > 1) {
        total_.error += "; --exclude-table loads the other tables without this one";
      }
    }
    if (table.verification) {
      Verification sum = total_.verification.value_or(Verification());
      add(sum, *table.verification, space, VerifyOptions().most_listed);
      total_.verification = std::move(sum);
    }
    if (table.counters.errors != 0) {
      total_.error_files.append_range(table.error_files);
    }
    const ledger::Paths every =
        jobs_.size() == 1 ? ledger::Paths(job.ledger) : paths_of(schema_tag() + "*");
    if (!table.progress_file.empty()) {
      total_.progress_file = every.progress();
    }
    if (!table.log_file.empty()) {
      total_.log_file = every.log();
    }
    if (!table.success_files.empty() && options_.ledger.success) {
      total_.success_files = {every.records(*options_.ledger.success, ".csv", 1)};
    }
  }

  const ImportOptions& options_;
  const Watch& watch_;
  TablesImport& result_;
  ImportResult& total_;
  std::vector<ImportOptions> jobs_;
};

}  // namespace

std::vector<std::string> unchecked_archives(const ImportOptions& options,
                                            const std::vector<std::string>& inputs) {
  std::vector<ImportOptions> jobs;
  for (const std::string& input : inputs) {
    if (!options.reader.database.dumped && reader::is_dump(input)) {
      ImportOptions one = options;
      one.inputs = {input};
      jobs.push_back(plan_jobs(one, false).front());
    }
  }
  return archives_of(jobs);
}

TablesImport import_tables(const ImportOptions& options, const Watch& watch) {
  const auto began = std::chrono::steady_clock::now();
  TablesImport result;
  try {
    Importer(options, watch, result).run();
  } catch (const std::exception& failure) {
    // Once rows are written, the user is owed their count whatever went wrong.
    if (dynamic_cast<const base::UsageError*>(&failure) != nullptr && !result.total.started) {
      throw;
    }
    result.total.ending = watch.interrupted ? Ending::interrupted : Ending::failed;
    result.total.error = failure.what();
  }
  result.total.time = std::chrono::steady_clock::now() - began;
  return result;
}

TablesVerification verify_tables(const VerifyOptions& options, const Watch& watch) {
  const std::vector<ImportOptions> jobs = plan_jobs(options.import, watch.interrupted);
  TablesVerification result;
  Meter meter(jobs, watch.observer);
  VerifyOptions table = options;
  for (std::size_t place = 0; place < jobs.size(); ++place) {
    announce(jobs, place);
    table.import = jobs[place];
    const std::string& space = table.import.target.space;
    const Observer observer = meter.next(table.import, {.imported = result.total.equal});
    result.tables.push_back({space, run_verify(table, {watch.interrupted, observer})});
    add(result.total, result.tables.back().result, space, options.most_listed);
  }
  return result;
}

}  // namespace ttbulk::job
