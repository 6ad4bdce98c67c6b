#include "cli/flags.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include <CLI/CLI.hpp>

#include "cli/tls_flags.hpp"
#include "ttbulk/base/file.hpp"
#include "ttbulk/base/nearest.hpp"
#include "ttbulk/reader/input.hpp"

namespace ttbulk::cli {
namespace {

using base::UsageError;

constexpr double kLongestWait = 1e6;

std::optional<std::string> from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? std::nullopt : std::optional<std::string>(value);
}

void take_dump_flags(job::ImportOptions& options) {
  database::Options& wanted = options.reader.database;
  wanted.likely_table = options.target.space;
  const bool of_dumps =
      !wanted.schema.empty() || !wanted.excluded_tables.empty() || wanted.zero_dates_are_null;
  if (of_dumps && std::ranges::none_of(options.inputs, reader::is_dump)) {
    throw UsageError(
        "--schema, --exclude-table and --zero-dates-as-null go with a MySQL Shell dump, which is a "
        "directory that holds @.json");
  }
  if (!wanted.excluded_tables.empty() && !(options.target.space.empty() && wanted.table.empty())) {
    throw UsageError("--exclude-table goes with a whole schema: leave out SPACE and --table");
  }
}

}  // namespace

CLI::Option* Section::text(const std::string& names, const std::string& kind,
                           const std::string& help,
                           const std::function<void(const std::string&)>& store) {
  return command_.add_option_function<std::string>(names, store, help)
      ->type_name(kind)
      ->group(title_)
      ->take_last();
}

void Section::list(const std::string& name, const std::string& kind, char separator,
                   std::vector<std::string>& target, const std::string& help) {
  command_.add_option(name, target, help)
      ->type_name(kind)
      ->group(title_)
      ->allow_extra_args(false)
      ->delimiter(separator);
}

void Section::choice(const std::string& names, const std::vector<std::string>& choices,
                     std::string& target, const std::string& help) {
  const std::string kind = fmt::to_string(fmt::join(choices, "|"));
  text(names, kind, help, [names, choices, &target](const std::string& value) {
    if (!std::ranges::contains(choices, value)) {
      throw UsageError(fmt::format(
          "{}: expected one of {}, not {}{}", fmt::join(CLI::detail::split(names, ','), ", "),
          fmt::join(choices, ", "), base::quoted(value), base::suggestion(value, choices)));
    }
    target = value;
  });
}

void Section::seconds(const std::string& name, std::chrono::duration<double>& target,
                      const std::string& help) {
  text(name, "SECONDS", fmt::format("{} ({:g})", help, target.count()),
       [name, &target](const std::string& value) {
         target = std::chrono::duration<double>(parse_number(name, value, 0.001, kLongestWait));
       });
}

void Section::size(const std::string& name, std::size_t& target, const std::string& help) {
  command_.add_option(name, target, fmt::format("{} ({}MiB)", help, target >> 20U))
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE")
      ->group(title_)
      ->take_last();
}

void Section::either(const std::string& name, std::optional<bool>& target,
                     const std::string& help) {
  command_
      .add_flag_function(
          fmt::format("--{0},!--no-{0}", name),
          [&target](std::int64_t votes) { target = votes > 0; }, help)
      ->group(title_);
}

CLI::Option* Section::toggle(const std::string& names, bool& target, const std::string& help) {
  return command_.add_flag(names, target, help)->group(title_);
}

void ServerFlags::add(CLI::App& command, target::Options& options) {
  command_ = &command;
  Section server(command, "Server");
  server.text("-u,--username", "NAME", credentials_.user,
              "Who logs in (the URI's, or TT_CLI_USERNAME)");
  CLI::Option* password = server.text("-p,--password", "TEXT", credentials_.password,
                                      "The password (the URI's, or TT_CLI_PASSWORD)");
  server.text("--password-file", "FILE", password_file_, "Its first line is the password")
      ->excludes(password);
  server.seconds("--connect-timeout", options.connect_timeout, "Wait for a connection");
  server.seconds("--timeout", options.timeout, "Wait for a reply");
  Section(command, "Clusters")
      .choice("--route", {"auto", "box", "crud", "direct"}, options.route, "The way in (auto)");
  add_tls_flags(command, tls_);
}

void ServerFlags::take(const std::string& uris, target::Options& options) {
  options.addresses = iproto::parse_addresses(uris, tls_);
  if (password_file_) {
    const std::string content = base::File(*password_file_, O_RDONLY).read_all();
    credentials_.password = content.substr(0, content.find_first_of("\r\n"));
  }
  // A flag does, unless it came from --config and the URI did not.
  const auto beats_uri = [&](const char* flag) {
    return on_command_line(*command_, command_->get_option(flag)) ||
           !on_command_line(*command_, command_->get_option(kArguments));
  };
  for (iproto::Address& address : options.addresses) {
    auto& user = address.credentials.user;
    auto& password = address.credentials.password;
    if (credentials_.user && (!user || beats_uri("--username"))) {
      user = credentials_.user;
    }
    if (credentials_.password &&
        (!password || beats_uri(password_file_ ? "--password-file" : "--password"))) {
      password = credentials_.password;
    }
    user = user ? user : from_environment("TT_CLI_USERNAME");
    password = password ? password : from_environment("TT_CLI_PASSWORD");
    if (credentials_.password && !user) {
      throw UsageError("a password needs a user: give --username");
    }
  }
}

void InputFlags::add(CLI::App& command, job::ImportOptions& options) {
  const auto earlier = std::ssize(command.get_options());
  add_reader_flags(command, options.reader);
  add_convert_flags(command, options.convert);
  Section sources(command, "Sources");
  sources.list("--http-header", "'NAME: VALUE'", '\0', options.reader.remote.headers,
               "Send this to an http(s) input; may be repeated");
  database::Options& database = options.reader.database;
  CLI::Option* table =
      sources.text("--table", "NAME", database.table, "The table of a database or a dump");
  sources.text("--query", "SQL", database.query, "Read this query's result from PostgreSQL")
      ->excludes(table);
  sources.text("--schema", "NAME", database.schema, "The schema of a dump that has several");
  sources.list("--exclude-table", "NAME", '\0', database.excluded_tables,
               "Leave this table out of a dump's schema; may be repeated");
  command.get_option("--timezone")->each([&database](const std::string&) {
    database.zone_is_given = true;
  });
  sources.toggle("--zero-dates-as-null", database.zero_dates_are_null,
                 "Store a dump's 0000-00-00 as null, instead of rejecting its row");
  Section rows(command, "Rows");
  rows.choice("--operation", {"insert", "replace"}, options.operation,
              "Whether a key keeps its first row or its last (insert)");
  rows.choice("--bucket-id", {"keep", "compute"}, bucket_id_,
              "Trust or ignore the input's bucket ids");
  rows.toggle("--keep-bucket-id", keep_bucket_id_, "The same as --bucket-id=keep");
  rows.number<unsigned>("--threads", 1, 256, threads_,
                        "Threads that convert (half the cores, up to 4)");
  flags_ = command.get_options();
  flags_.erase(flags_.begin(), flags_.begin() + earlier);
}

std::string InputFlags::any_given(const CLI::App& command) const {
  const auto given = std::ranges::find_first_of(command.parse_order(), flags_);
  return given == command.parse_order().end() ? "" : (*given)->get_name();
}

void InputFlags::take(job::ImportOptions& options) const {
  take_dump_flags(options);
  reader::check(options.reader);
  const batch::RetryPolicy& retry = options.batch.retry;
  options.reader.remote.patience = {options.target.connect_timeout, options.target.timeout,
                                    retry.limit, retry.interval, retry.max_interval};
  options.target.replace = options.operation == "replace";
  if (keep_bucket_id_ && bucket_id_ == "compute") {
    throw UsageError("--keep-bucket-id contradicts --bucket-id=compute");
  }
  if (keep_bucket_id_ || bucket_id_ == "keep") {
    options.batch.given_buckets = batch::GivenBuckets::keep;
  }
  options.convert.ignore_bucket_id = bucket_id_ == "compute";
  // An import leaves cores for its own writing, and for a server on the same host.
  options.threads = threads_.value_or(
      std::clamp(std::thread::hardware_concurrency() / (options.target.dry_run ? 1 : 2), 1U, 4U));
}

}  // namespace ttbulk::cli
