#include "ttbulk/cli/import_command.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <thread>

#include <CLI/CLI.hpp>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/file.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/cli/input_flags.hpp"

namespace ttbulk::cli {
namespace {

using base::UsageError;

constexpr double kLongestWait = 1e6;
// What CLI11 stores for a flag that was given no value.
constexpr std::string_view kNoValue = "true";

template <typename Number>
Number parse_number(std::string_view flag, std::string_view text, Number least, Number most) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() ||
      !(number >= least && number <= most)) {
    throw UsageError(fmt::format("{}: expected a number from {} to {}, not {}", flag, least, most,
                                 base::quoted(text)));
  }
  return number;
}

// Adds the flags of one section of --help.
class Section {
 public:
  Section(CLI::App& command, std::string title) : command_(command), title_(std::move(title)) {}

  CLI::Option* text(const std::string& names, const std::string& kind, const std::string& help,
                    const std::function<void(const std::string&)>& store) {
    return command_.add_option_function<std::string>(names, store, help)
        ->type_name(kind)
        ->group(title_)
        ->take_last();
  }

  template <typename Target>
  CLI::Option* text(const std::string& names, const std::string& kind, Target& target,
                    const std::string& help) {
    return text(names, kind, help, [&target](const std::string& value) { target = value; });
  }

  void choice(const std::string& names, const std::vector<std::string>& choices,
              std::string& target, const std::string& help) {
    text(names, "", target, help)->check(CLI::IsMember(choices));
  }

  template <typename Number, typename Target>
  void number(const std::string& name, Number least, Number most, Target& target,
              const std::string& help) {
    text(name, "N", help, [=, &target](const std::string& value) {
      target = parse_number(name, value, least, most);
    });
  }

  void seconds(const std::string& name, std::chrono::duration<double>& target,
               const std::string& help) {
    text(name, "SECONDS", fmt::format("{} ({:g})", help, target.count()),
         [name, &target](const std::string& value) {
           target = std::chrono::duration<double>(parse_number(name, value, 0.001, kLongestWait));
         });
  }

  CLI::Option* toggle(const std::string& names, bool& target, const std::string& help) {
    return command_.add_flag(names, target, help)->group(title_);
  }

 private:
  CLI::App& command_;
  std::string title_;
};

std::optional<std::string> from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? std::nullopt : std::optional<std::string>(value);
}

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
  CLI::App& command;
  ImportRequest request;
  std::vector<std::string> arguments;
  CLI::Option* positional = nullptr;
  CLI::Option* progress = nullptr;
  iproto::Credentials credentials;
  std::optional<std::string> password_file;
  std::string on_error;
  std::string on_exist;
  std::string in_doubt;
  std::string bucket_id;
  std::optional<batch::ErrorBudget> max_errors;
  std::optional<unsigned> threads;
  bool keep_bucket_id = false;
  bool no_success = false;

  void add_writing_flags();
  void add_server_flags();
  void add_output_flags();
  void take_progress();
  void take_arguments();
  void take_credentials();
  void take_policies();
};

void ImportCommand::Flags::add_writing_flags() {
  job::ImportOptions& job = request.job;
  Section writing(command, "Writing");
  writing.choice("--operation", {"insert", "replace"}, job.operation,
                 "How to write a row (insert)");
  writing.choice("--on-error,--onerror", {"stop", "skip"}, on_error,
                 "What a rejected row does (stop)");
  writing.choice("--on-exist", {"stop", "skip", "replace"}, on_exist,
                 "What a duplicate key does (as --on-error)");
  writing.text("--max-errors", "N[%]", "Skip rejected rows, but stop beyond this many",
               [this](const std::string& value) { max_errors = parse_budget(value); });
  progress = command.add_flag("--progress")
                 ->description("Resume from progress.json, or --progress=FILE")
                 ->group("Writing");
  writing.choice("--in-doubt", {"stop", "resend", "skip"}, in_doubt,
                 "For rows that cannot be looked up (stop)");
  writing.toggle("--dry-run", job.target.dry_run, "Read and convert, and write nothing");
  writing.number<std::size_t>("--batch-size", 1, 1'000'000, job.batch.batch_size,
                              "At most N rows a request");
  writing.toggle("--rollback-on-error", job.target.rollback_on_error,
                 "A rejected row undoes its batch");
  writing.number("--rate-limit", 0.001, 1e9, job.batch.rate_limit, "At most N rows a second");
  writing.number<unsigned>("--threads", 1, 256, threads,
                           "Threads that convert (half the cores, up to 4)");
  writing.text("--part", "I/N", "Import share I of N, from 1",
               [&job](const std::string& value) { job.batch.part = parse_part(value); });
}

void ImportCommand::Flags::add_server_flags() {
  job::ImportOptions& job = request.job;
  Section server(command, "Server");
  server.text("-u,--username", "NAME", credentials.user, "Else the URI's, else TT_CLI_USERNAME");
  CLI::Option* password = server.text("-p,--password", "TEXT", credentials.password,
                                      "Else the URI's, else TT_CLI_PASSWORD");
  server.text("--password-file", "FILE", password_file, "Its first line is the password")
      ->excludes(password);
  server.seconds("--connect-timeout", job.target.connect_timeout, "Wait for a connection");
  server.seconds("--timeout", job.target.timeout, "Wait for a reply");
  server.number<unsigned>("--retry-limit", 0, 1'000'000, job.batch.retry.limit,
                          fmt::format("Retries in a row ({})", job.batch.retry.limit));
  server.seconds("--retry-interval", job.batch.retry.interval, "First wait, which doubles");
  server.seconds("--retry-max-interval", job.batch.retry.max_interval, "Longest wait");

  Section cluster(command, "Clusters");
  cluster.choice("--route", {"auto", "box", "crud", "direct"}, job.target.route,
                 "The way in (auto)");
  cluster.choice("--bucket-id", {"keep", "compute"}, bucket_id,
                 "Trust or ignore the input's bucket ids");
  cluster.toggle("--keep-bucket-id", keep_bucket_id, "The same as --bucket-id=keep");
  cluster.text("--sharding-key", "FIELD,...", "For a cluster without crud",
               [&job](const std::string& value) {
                 job.target.sharding_key = CLI::detail::split(value, ',');
               });
  cluster.choice("--sharding-func", {"strcrc32", "mpcrc32"}, job.target.sharding_function,
                 "For a cluster without crud");
}

void ImportCommand::Flags::add_output_flags() {
  ledger::Options& files = request.job.ledger;
  Section output(command, "Output");
  output.text("--state-dir", "DIR", files.state_dir, "Where the four files go (.)");
  CLI::Option* success =
      output.text("--success", "NAME", files.success, "File for the imported rows (success)");
  output.toggle("--no-success", no_success, "Write no such file")->excludes(success);
  output.text("--error", "NAME", files.error, "File for the rejected rows (error)");
  output.text("--log", "NAME", files.log, "File for their reasons (import)");
  CLI::Option* quiet = output.toggle("-q,--quiet", request.quiet, "Print nothing on success");
  output.toggle("-v,--verbose", request.verbose, "Say more")->excludes(quiet);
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
  const std::vector<CLI::Option*>& order = command.parse_order();
  const auto last = std::find(order.rbegin(), order.rend(), positional);
  const bool spare = arguments.size() > 3 ||
                     (arguments.size() == 3 && arguments[1].find(':') != std::string::npos &&
                      !std::filesystem::exists(arguments[1]));
  if (spare && *std::next(last) == progress) {
    job.ledger.progress = arguments.back();
    arguments.pop_back();
  }
}

void ImportCommand::Flags::take_arguments() {
  job::ImportOptions& job = request.job;
  const auto colon = arguments.size() == 2 ? arguments[1].rfind(':') : std::string::npos;
  if (colon != std::string::npos) {
    job.inputs = {colon == 0 ? "-" : arguments[1].substr(0, colon)};
    job.target.space = arguments[1].substr(colon + 1);
  } else if (arguments.size() >= 3) {
    job.inputs.assign(arguments.begin() + 1, arguments.end() - 1);
    job.target.space = arguments.back();
  }
  if (job.target.space.empty()) {
    throw UsageError("expected URI FILE SPACE, or URI FILE:SPACE");
  }
  job.target.addresses = iproto::parse_addresses(arguments.front());
}

void ImportCommand::Flags::take_credentials() {
  if (password_file) {
    const std::string content = base::File(*password_file, O_RDONLY).read_all();
    credentials.password = content.substr(0, content.find_first_of("\r\n"));
  }
  for (iproto::Address& address : request.job.target.addresses) {
    auto& [user, password] = address.credentials;
    user = credentials.user ? credentials.user : user ? user : from_environment("TT_CLI_USERNAME");
    password = credentials.password ? credentials.password
               : password           ? password
                                    : from_environment("TT_CLI_PASSWORD");
    if (credentials.password && !user) {
      throw UsageError("a password needs a user: give --username");
    }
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
  job.target.replace = job.operation == "replace" || on_exist == "replace";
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
  if (keep_bucket_id && bucket_id == "compute") {
    throw UsageError("--keep-bucket-id contradicts --bucket-id=compute");
  }
  if (keep_bucket_id || bucket_id == "keep") {
    job.batch.given_buckets = batch::GivenBuckets::keep;
  }
  job.convert.ignore_bucket_id = bucket_id == "compute";
  if (no_success) {
    job.ledger.success.reset();
  }
  if (job.batch.part.count > 1) {
    job.ledger.tag = fmt::format(".{}of{}", job.batch.part.number, job.batch.part.count);
  }
  // An import leaves cores for its own writing, and for a server on the same host.
  job.threads = threads.value_or(
      std::clamp(std::thread::hardware_concurrency() / (job.target.dry_run ? 1 : 2), 1U, 4U));
}

ImportCommand::ImportCommand(CLI::App& app)
    : flags_(new Flags{*app.add_subcommand("import", "Load a file into a space")}) {
  CLI::App& command = flags_->command;
  command.allow_extras();
  flags_->positional = command
                           .add_option("ARGUMENTS", flags_->arguments,
                                       "URI FILE... SPACE, or URI FILE:SPACE; - is stdin")
                           ->type_name("");
  flags_->add_writing_flags();
  add_reader_flags(command, flags_->request.job.reader);
  add_convert_flags(command, flags_->request.job.convert);
  flags_->add_server_flags();
  flags_->add_output_flags();
}

ImportCommand::~ImportCommand() = default;

ImportRequest ImportCommand::request() {
  for (const std::string& extra : flags_->command.remaining()) {
    if (extra.starts_with("-:")) {
      flags_->arguments.push_back(extra);  // Stdin and a space, though it looks like a flag.
    } else if (extra != "--") {
      // Its value may be a password.
      throw UsageError("unknown flag " +
                       extra.substr(0, extra.starts_with("--") ? extra.find('=') : 2));
    }
  }
  flags_->take_progress();
  flags_->take_arguments();
  flags_->take_credentials();
  flags_->take_policies();
  return flags_->request;
}

}  // namespace ttbulk::cli
