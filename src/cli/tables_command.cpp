#include "cli/tables_command.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <nlohmann/json.hpp>

#include "cli/print.hpp"
#include "cli/scan_commands.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/cli/progress_bar.hpp"
#include "ttbulk/cli/signals.hpp"
#include "ttbulk/cli/summary.hpp"
#include "ttbulk/job/tables.hpp"
#include "ttbulk/reader/input.hpp"

namespace ttbulk::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string as_line(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

// A line for each object, with the values of `keys`. The name comes last, as its width varies.
std::string as_columns(const Json& tables, std::initializer_list<const char*> keys) {
  std::string text = "\n";
  for (const char* key : keys) {
    text += fmt::format("{:>11} ", key);
  }
  text += " space\n";
  for (const Json& table : tables) {
    for (const char* key : keys) {
      const Json value = table.value(key, Json("-"));
      text += fmt::format("{:>11} ", value.is_string() ? value.get<std::string>() : value.dump());
    }
    text += " " + base::printable(table["space"].get<std::string>()) + "\n";
  }
  return text;
}

const char* state_of(const std::optional<job::ImportResult>& result) {
  if (!result) {
    return "not begun";
  }
  return result->ending == job::ImportResult::Ending::reached_end ? "done" : "stopped";
}

}  // namespace

void take_dump_flags(job::ImportOptions& options) {
  database::Options& wanted = options.reader.database;
  wanted.likely_table = options.target.space;
  const bool of_dumps =
      !wanted.schema.empty() || !wanted.excluded_tables.empty() || wanted.zero_dates_are_null;
  if (of_dumps && std::ranges::none_of(options.inputs, reader::is_dump)) {
    throw base::UsageError(
        "--schema, --exclude-table and --zero-dates-as-null go with a MySQL Shell dump, which is a "
        "directory that holds @.json");
  }
  if (!wanted.excluded_tables.empty() && !(options.target.space.empty() && wanted.table.empty())) {
    throw base::UsageError("--exclude-table goes with a whole schema: leave out SPACE and --table");
  }
}

int import_tables(const CommandLine& line, const ImportRequest& request) {
  job::TablesImport result;
  {
    ProgressBar bar(!request.quiet);
    result = job::import_tables(request.job,
                                {catch_signals(), std::bind_front(&ProgressBar::update, &bar)});
  }
  Json tables = Json::array();
  for (const job::TablesImport::Table& table : result.tables) {
    Json& entry =
        tables.emplace_back(Json{{"space", table.space}, {"state", state_of(table.result)}});
    if (table.result) {
      entry.update(Json::parse(summary_json(request, *table.result)));
    }
  }
  return report(
      line, request, result.total,
      {as_columns(tables, {"read", "ignored", "imported", "errors", "state"}), as_line(tables)});
}

int verify_tables(const job::VerifyOptions& options, const job::Watch& watch, VerifyStyle style) {
  const job::TablesVerification result = job::verify_tables(options, watch);
  Json tables = Json::array();
  for (const job::TablesVerification::Table& table : result.tables) {
    tables.emplace_back(Json{{"space", table.space}})
        .update(Json::parse(verification_json(table.result, style.exact)));
  }
  const bool equal = result.total.faults() == 0 && (!style.exact || result.total.extra == 0);
  if (style.json) {
    Json total = Json::parse(verification_json(result.total, style.exact));
    total["tables"] = std::move(tables);
    print(as_line(total) + "\n");
  } else if (!style.quiet || !equal) {
    print(as_columns(tables, {"equal", "missing", "different", "rejected", "extra"}) + "\n" +
          verification_text(result.total, style.exact));
  }
  return equal ? kDone : kRowsRejected;
}

}  // namespace ttbulk::cli
