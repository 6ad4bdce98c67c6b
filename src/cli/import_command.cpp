#include "ttbulk/cli/import_command.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <CLI/CLI.hpp>

#include "cli/design_commands.hpp"
#include "cli/flags.hpp"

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

}  // namespace

struct ImportCommand::Flags {
  CLI::App* command = nullptr;
  ImportRequest request;
  std::vector<std::string> arguments;
  ServerFlags server_flags;
  InputFlags input_flags;
  CLI::Option* progress = nullptr;
  std::string on_error;
  std::string on_exist;
  std::string in_doubt;
  std::string engine;
  std::optional<batch::ErrorBudget> max_errors;
  bool no_success = false;

  void add_mode_flags();
  void add_writing_flags();
  void add_server_flags();
  void add_output_flags();
  void take_progress();
  void take_policies();
  void take_mode();
};

void ImportCommand::Flags::add_mode_flags() {
  job::Mode& mode = request.job.mode;
  Section modes(*command, "Modes");
  modes.toggle("--create", mode.create, "Make the space from the input, if it is missing");
  modes.list("--key", "FIELD,...", ',', request.job.design.key, "The new space's primary key");
  modes.choice("--engine", {"memtx", "vinyl"}, engine, "The new space's engine (memtx)");
  modes.toggle("--schema-only", mode.schema_only, "With --create: load no rows");
  modes.toggle("--drop", mode.drop, "With --create: replace an existing space");
  modes.toggle("--truncate", mode.truncate, "Empty the space, once the input is known to be good");
  modes.toggle("--atomic", mode.atomic, "Load all or nothing");
  modes.toggle("--allow-empty", mode.allow_empty, "Let an input with no rows empty the space");
}

void ImportCommand::Flags::add_writing_flags() {
  job::ImportOptions& job = request.job;
  Section writing(*command, "Writing");
  writing.choice("--on-error,--onerror", {"stop", "skip"}, on_error,
                 "What a rejected row does (stop)");
  writing.choice("--on-exist", {"stop", "skip", "replace"}, on_exist,
                 "What a duplicate key does (as --on-error)");
  writing.text("--max-errors", "N[%]", "Skip rejected rows, but stop beyond this many",
               [this](const std::string& value) { max_errors = parse_budget(value); });
  progress = command->add_flag("--progress")
                 ->description("Resume from progress.json, or --progress=FILE")
                 ->group("Writing");
  writing.choice("--in-doubt", {"stop", "resend", "skip"}, in_doubt,
                 "For rows that cannot be looked up (stop)");
  writing.toggle("--dry-run", job.target.dry_run, "Read and convert, and write nothing");
  writing.toggle("--verify", job.verify, "Afterwards, compare the stored rows with the space");
  writing.number<std::size_t>("--batch-size", 1, 1'000'000, job.batch.batch_size,
                              "At most N rows a request");
  writing.toggle("--rollback-on-error", job.target.rollback_on_error,
                 "A rejected row undoes its batch");
  writing.number("--rate-limit", 0.001, 1e9, job.batch.rate_limit, "At most N rows a second");
  writing.text("--part", "I/N", "Import share I of N, from 1",
               [&job](const std::string& value) { job.batch.part = parse_part(value); });
}

void ImportCommand::Flags::add_server_flags() {
  job::ImportOptions& job = request.job;
  server_flags.add(*command, job.target);
  Section server(*command, "Server");
  server.number<unsigned>("--retry-limit", 0, 1'000'000, job.batch.retry.limit,
                          fmt::format("Retries in a row ({})", job.batch.retry.limit));
  server.seconds("--retry-interval", job.batch.retry.interval, "First wait, which doubles");
  server.seconds("--retry-max-interval", job.batch.retry.max_interval, "Longest wait");

  Section cluster(*command, "Clusters");
  cluster.text("--sharding-key", "FIELD,...", "For a cluster without crud",
               [&job](const std::string& value) {
                 job.target.sharding_key = CLI::detail::split(value, ',');
               });
  cluster.choice("--sharding-func", {"strcrc32", "mpcrc32"}, job.target.sharding_function,
                 "For a cluster without crud");
}

void ImportCommand::Flags::add_output_flags() {
  ledger::Options& files = request.job.ledger;
  Section output(*command, "Output");
  output.text("--state-dir", "DIR", files.state_dir, "Where the four files go (.)");
  CLI::Option* success =
      output.text("--success", "NAME", files.success, "File for the imported rows (success)");
  output.toggle("--no-success", no_success, "Write no such file")->excludes(success);
  output.text("--error", "NAME", files.error, "File for the rejected rows (error)");
  output.text("--log", "NAME", files.log, "File for their reasons (import)");
  add_verbosity_flags(*command, request.quiet, request.verbose);
  output.toggle("--json", request.json, "Print the summary as JSON");
}

void ImportCommand::Flags::take_progress() {
  job::ImportOptions& job = request.job;
  job.resume = progress->count() != 0;
  if (job.resume && progress->results().back() != kNoValue) {
    job.ledger.progress = progress->results().back();
    return;
  }
  // A word after --progress is its file only if the arguments are complete without that word.
  const std::vector<CLI::Option*>& order = command->parse_order();
  const auto last = std::find(order.rbegin(), order.rend(), command->get_option("ARGUMENTS"));
  const bool spare = arguments.size() > 3 ||
                     (arguments.size() == 3 && space_colon(arguments[1]) != std::string::npos &&
                      !std::filesystem::exists(arguments[1]));
  if (spare && last != order.rend() && *std::next(last) == progress) {
    job.ledger.progress = arguments.back();
    arguments.pop_back();
  }
}

void ImportCommand::Flags::take_policies() {
  job::ImportOptions& job = request.job;
  if (max_errors && on_error == "stop") {
    throw UsageError("--max-errors goes with --on-error=skip");
  }
  if (max_errors || on_error == "skip") {
    job.batch.error_budget = max_errors.value_or(batch::ErrorBudget());
  }
  job.target.replace = job.target.replace || on_exist == "replace";
  job.batch.on_duplicate = on_exist == "skip"   ? batch::OnDuplicate::skip
                           : on_exist == "stop" ? batch::OnDuplicate::stop
                                                : batch::OnDuplicate::reject;
  if (job.target.rollback_on_error && on_exist == "skip") {
    throw UsageError(
        "--on-exist=skip does not go with --rollback-on-error, under which a duplicate undoes its "
        "batch");
  }
  job.batch.in_doubt = in_doubt == "resend" ? batch::InDoubt::resend
                       : in_doubt == "skip" ? batch::InDoubt::skip
                                            : batch::InDoubt::stop;
  if (job.verify && job.target.dry_run) {
    throw UsageError(
        "--dry-run stores nothing to --verify; ttbulk verify compares without writing");
  }
  if (no_success) {
    job.ledger.success.reset();
  }
  if (job.batch.part.count > 1) {
    job.ledger.tag = fmt::format(".{}of{}", job.batch.part.number, job.batch.part.count);
  }
}

void ImportCommand::Flags::take_mode() {
  job::ImportOptions& job = request.job;
  const job::Mode& mode = job.mode;
  job.design.vinyl = engine == "vinyl";
  const auto refuse = [](bool wrong, const char* message) {
    if (wrong) {
      throw UsageError(message);
    }
  };
  refuse(!mode.create && (!job.design.key.empty() || !engine.empty()),
         "--key and --engine describe a new space, and go with --create");
  refuse(!mode.create && mode.drop,
         "--drop goes with --create; --truncate empties a space and keeps its schema");
  refuse(!mode.create && mode.schema_only, "--schema-only goes with --create");
  refuse(mode.schema_only && (mode.truncate || mode.atomic || job.verify),
         "--schema-only loads no rows, so it does not go with --truncate, --atomic or --verify");
  refuse(mode.allow_empty && !mode.truncate && !mode.drop,
         "--allow-empty goes with --truncate or --drop");
  refuse(job.batch.part.count > 1 && (mode.create || mode.truncate || mode.atomic),
         "--part does not go with --create, --truncate or --atomic, which each act on the whole "
         "space; prepare it once, as with --create --schema-only, and then start the parts");
}

ImportCommand::ImportCommand(CommandLine& line) : flags_(std::make_unique<Flags>()) {
  flags_->command = &line.add_command("import", "Load a file into a space", flags_->arguments,
                                      "URI FILE... SPACE, URI FILE:SPACE, or URI DUMP; - is stdin");
  flags_->add_mode_flags();
  flags_->add_writing_flags();
  flags_->input_flags.add(*flags_->command, flags_->request.job);
  flags_->add_server_flags();
  flags_->add_output_flags();
}

ImportCommand::~ImportCommand() = default;

ImportRequest ImportCommand::request() {
  flags_->take_progress();
  job::ImportOptions& job = flags_->request.job;
  if (job.target.dry_run && !flags_->arguments.empty() && !starts_with_uri(flags_->arguments)) {
    job.inputs = flags_->arguments;
    job.mode.create = true;
  } else {
    take_inputs_and_space(flags_->arguments, job);
    flags_->server_flags.take(flags_->arguments.front(), job.target);
  }
  flags_->input_flags.take(job);
  flags_->take_policies();
  flags_->take_mode();
  return flags_->request;
}

}  // namespace ttbulk::cli
