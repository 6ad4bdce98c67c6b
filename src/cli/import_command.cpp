#include <fmt/core.h>

#include <algorithm>

#include <CLI/CLI.hpp>

#include "cli/arguments.hpp"
#include "cli/command.hpp"
#include "cli/flags.hpp"
#include "cli/progress_bar.hpp"
#include "cli/signals.hpp"
#include "cli/summary.hpp"
#include "ttbulk/job/tables.hpp"
#include "ttbulk/reader/input.hpp"

namespace ttbulk::cli {
namespace {

using base::UsageError;

// What CLI11 stores for a flag that was given no value.
constexpr std::string_view kNoValue = "true";

batch::Part parse_part(std::string_view text) {
  const auto slash = text.find('/');
  if (slash == std::string_view::npos) {
    throw UsageError("--part: expected I/N, such as 1/4");
  }
  const auto count = parse_number<std::uint32_t>("--part", text.substr(slash + 1), 1, 1'000'000);
  return {parse_number<std::uint32_t>("--part", text.substr(0, slash), 1, count), count};
}

batch::ErrorBudget parse_budget(std::string_view text) {
  if (text.ends_with('%')) {
    return {.percent = parse_number("--max-errors", text.substr(0, text.size() - 1), 0.0, 100.0)};
  }
  return {.rows = parse_number<std::uint64_t>("--max-errors", text, 0, 1'000'000'000'000)};
}

class ImportCommand final : public Command {
 public:
  explicit ImportCommand(CommandLine& line)
      : Command(line, "import", "Load a file into a space",
                {"URI FILE... SPACE", "URI FILE:SPACE", "URI DUMP", "FILE... --dry-run"}),
        line_(line) {
    add_mode_flags();
    add_writing_flags();
    input_flags_.add(app_, job_);
    add_server_flags();
    add_output_flags();
  }

 private:
  void add_mode_flags();
  void add_writing_flags();
  void add_server_flags();
  void add_output_flags();
  void take_progress();
  void take_arguments();
  void take_policies();
  void take_mode();
  int execute() override;

  const CommandLine& line_;
  job::ImportOptions job_;
  ServerFlags server_flags_;
  InputFlags input_flags_;
  CLI::Option* progress_ = nullptr;
  std::string on_error_;
  std::string on_exist_;
  std::string in_doubt_;
  std::string engine_;
  std::optional<batch::ErrorBudget> max_errors_;
  bool no_success_ = false;
  bool json_ = false;
};

void ImportCommand::add_mode_flags() {
  job::Mode& mode = job_.mode;
  Section modes(app_, "Modes");
  modes.toggle("--create", mode.create, "Make the space from the input, if it is missing");
  modes.list("--key", "FIELD,...", ',', job_.design.key, "The new space's primary key");
  modes.choice("--engine", {"memtx", "vinyl"}, engine_, "The new space's engine (memtx)");
  modes.toggle("--schema-only", mode.schema_only, "With --create: load no rows");
  modes.toggle("--drop", mode.drop, "With --create: replace an existing space");
  modes.toggle("--truncate", mode.truncate, "Empty the space, once the input is known to be good");
  modes.toggle("--atomic", mode.atomic, "Load all or nothing");
  modes.toggle("--allow-empty", mode.allow_empty, "Let an input with no rows empty the space");
}

void ImportCommand::add_writing_flags() {
  Section writing(app_, "Writing");
  writing.choice("--on-error,--onerror", {"stop", "skip"}, on_error_,
                 "What a rejected row does (stop)");
  writing.choice("--on-exist", {"stop", "skip", "replace"}, on_exist_,
                 "What a duplicate key does (as --on-error)");
  writing.text("--max-errors", "N[%]", "Skip rejected rows, but stop beyond this many",
               [this](const std::string& value) { max_errors_ = parse_budget(value); });
  progress_ = app_.add_flag("--progress")
                  ->description("Resume from progress.json, or --progress=FILE")
                  ->group("Writing");
  writing.choice("--in-doubt", {"stop", "resend", "skip"}, in_doubt_,
                 "For rows that cannot be looked up (stop)");
  writing.toggle("--dry-run", job_.target.dry_run, "Read and convert, and write nothing");
  writing.toggle("--verify", job_.verify, "Afterwards, compare the stored rows with the space");
  writing.number<std::size_t>("--batch-size", 1, 1'000'000, job_.batch.batch_size,
                              "At most N rows a request");
  writing.toggle("--rollback-on-error", job_.target.rollback_on_error,
                 "A rejected row undoes its batch");
  writing.number("--rate-limit", 0.001, 1e9, job_.batch.rate_limit, "At most N rows a second");
  writing.text("--part", "I/N", "Import share I of N, from 1",
               [this](const std::string& value) { job_.batch.part = parse_part(value); });
}

void ImportCommand::add_server_flags() {
  server_flags_.add(app_, job_.target);
  Section server(app_, "Server");
  server.number<unsigned>("--retry-limit", 0, 1'000'000, job_.batch.retry.limit,
                          fmt::format("Retries in a row ({})", job_.batch.retry.limit));
  server.seconds("--retry-interval", job_.batch.retry.interval, "First wait, which doubles");
  server.seconds("--retry-max-interval", job_.batch.retry.max_interval, "Longest wait");

  Section cluster(app_, "Clusters");
  cluster.text("--sharding-key", "FIELD,...", "For a cluster without crud",
               [this](const std::string& value) {
                 job_.target.sharding_key = CLI::detail::split(value, ',');
               });
  cluster.choice("--sharding-func", {"strcrc32", "mpcrc32"}, job_.target.sharding_function,
                 "For a cluster without crud");
}

void ImportCommand::add_output_flags() {
  ledger::Options& files = job_.ledger;
  Section output(app_, "Output");
  output.text("--state-dir", "DIR", files.state_dir, "Where the four files go (.)");
  CLI::Option* success =
      output.text("--success", "NAME", files.success, "File for the imported rows (success)");
  output.toggle("--no-success", no_success_, "Write no such file")->excludes(success);
  output.text("--error", "NAME", files.error, "File for the rejected rows (error)");
  output.text("--log", "NAME", files.log, "File for their reasons (import)");
  add_verbosity_flags();
  output.toggle("--json", json_, "Print the summary as JSON");
}

void ImportCommand::take_progress() {
  job_.resume = progress_->count() != 0;
  if (job_.resume && progress_->results().back() != kNoValue) {
    job_.ledger.progress = progress_->results().back();
    return;
  }
  // A word after --progress is its file only if the arguments are complete without that word.
  const std::vector<CLI::Option*>& order = app_.parse_order();
  const auto last = std::find(order.rbegin(), order.rend(), app_.get_option(kArguments));
  const bool spare = arguments_.size() > 3 ||
                     (arguments_.size() == 3 && space_colon(arguments_[1]) != std::string::npos &&
                      !std::filesystem::exists(arguments_[1]));
  if (spare && last != order.rend() && *std::next(last) == progress_) {
    job_.ledger.progress = arguments_.back();
    arguments_.pop_back();
  }
}

void ImportCommand::take_arguments() {
  if (job_.target.dry_run && !arguments_.empty() && !starts_with_uri(arguments_)) {
    job_.inputs = arguments_;
    job_.mode.create = true;
  } else {
    take_inputs_and_space(arguments_, job_);
    server_flags_.take(arguments_.front(), job_.target);
  }
}

void ImportCommand::take_policies() {
  if (max_errors_ && on_error_ == "stop") {
    throw UsageError("--max-errors goes with --on-error=skip");
  }
  if (max_errors_ || on_error_ == "skip") {
    job_.batch.error_budget = max_errors_.value_or(batch::ErrorBudget());
  }
  job_.target.replace = job_.target.replace || on_exist_ == "replace";
  job_.batch.on_duplicate = on_exist_ == "skip"   ? batch::OnDuplicate::skip
                            : on_exist_ == "stop" ? batch::OnDuplicate::stop
                                                  : batch::OnDuplicate::reject;
  if (job_.target.rollback_on_error && on_exist_ == "skip") {
    throw UsageError(
        "--on-exist=skip does not go with --rollback-on-error, under which a duplicate undoes its "
        "batch");
  }
  job_.batch.in_doubt = in_doubt_ == "resend" ? batch::InDoubt::resend
                        : in_doubt_ == "skip" ? batch::InDoubt::skip
                                              : batch::InDoubt::stop;
  if (job_.verify && job_.target.dry_run) {
    throw UsageError(
        "--dry-run stores nothing to --verify; ttbulk verify compares without writing");
  }
  if (no_success_) {
    job_.ledger.success.reset();
  }
  if (job_.batch.part.count > 1) {
    job_.ledger.tag = fmt::format(".{}of{}", job_.batch.part.number, job_.batch.part.count);
  }
}

void ImportCommand::take_mode() {
  const job::Mode& mode = job_.mode;
  job_.design.vinyl = engine_ == "vinyl";
  const auto refuse = [](bool wrong, const char* message) {
    if (wrong) {
      throw UsageError(message);
    }
  };
  refuse(!mode.create && (!job_.design.key.empty() || !engine_.empty()),
         "--key and --engine describe a new space, and go with --create");
  refuse(!mode.create && mode.drop,
         "--drop goes with --create; --truncate empties a space and keeps its schema");
  refuse(!mode.create && mode.schema_only, "--schema-only goes with --create");
  refuse(mode.schema_only && (mode.truncate || mode.atomic || job_.verify),
         "--schema-only loads no rows, so it does not go with --truncate, --atomic or --verify");
  refuse(mode.allow_empty && !mode.truncate && !mode.drop,
         "--allow-empty goes with --truncate or --drop");
  refuse(job_.batch.part.count > 1 && (mode.create || mode.truncate || mode.atomic),
         "--part does not go with --create, --truncate or --atomic, which each act on the whole "
         "space; prepare it once, as with --create --schema-only, and then start the parts");
}

int ImportCommand::execute() {
  take_progress();
  take_arguments();
  input_flags_.take(job_);
  take_policies();
  take_mode();
  const ImportReport report(line_, job_, quiet_, json_);
  ProgressBar bar(!quiet_);
  if (job_.target.space.empty() && reader::is_dump(job_.inputs.front())) {
    return report.print(job::import_tables(job_, {catch_signals(), bar.observer()}));
  }
  return report.print(job::run_import(job_, catch_signals(), bar.observer()));
}

}  // namespace

void add_import_command(CommandLine& line, Commands& commands) {
  commands.push_back(std::make_unique<ImportCommand>(line));
}

}  // namespace ttbulk::cli
