#include "cli/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>

#include "cli/advice.hpp"
#include "cli/command.hpp"
#include "cli/signals.hpp"
#include "cli/verification_report.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::cli {
namespace {

using job::ImportResult;
using Ending = ImportResult::Ending;

// So few have each been shown already.
constexpr std::uint64_t kRejectsListed = 5;

int exit_code(const ImportResult& result) {
  if (result.ending == Ending::reached_end) {
    const bool verified = !result.verification || result.verification->faults() == 0;
    return result.counters.errors == 0 && verified ? kDone : kRowsRejected;
  }
  return result.ending == Ending::interrupted ? signal_exit_code() : kStopped;
}

std::uint64_t rows_per_second(const ImportResult& result) {
  return static_cast<std::uint64_t>(
      static_cast<double>(result.counters.read() - result.counters.ignored) / result.time.count());
}

Json as_json(const job::ImportOptions& job, const ImportResult& result) {
  const ledger::Counters& counters = result.counters;
  Json json = {{"read", counters.read()},        {"ignored", counters.ignored},
               {"parsed", counters.parsed()},    {"parseErrors", counters.parse_errors},
               {"imported", counters.imported},  {"errors", counters.errors},
               {"skipped", counters.skipped},    {"pending", counters.pending},
               {"route", result.route},          {"dryRun", job.target.dry_run},
               {"seconds", result.time.count()}, {"rowsPerSecond", rows_per_second(result)},
               {"exitCode", exit_code(result)}};
  if (result.verification) {
    json["verify"] = verification_json(*result.verification, false);
  }
  for (const ledger::ReasonCount& count : result.reasons.commonest()) {
    json["reasons"].push_back({{"reason", count.reason}, {"rows", count.rows}});
  }
  if (!result.error.empty()) {
    json["error"] = result.error;
  }
  return json;
}

std::string as_text(const job::ImportOptions& job, const ImportResult& result) {
  std::string text = job.target.dry_run ? "\nIMPORT SUMMARY (dry run: nothing was written)\n\n"
                                        : "\nIMPORT SUMMARY\n\n";
  const auto add = [&](std::string_view label, const std::string& value) {
    text += value.empty() ? "" : fmt::format("{:<22} {}\n", label, base::printable(value));
  };
  const auto unless_zero = [](std::uint64_t count) {
    return count == 0 ? "" : std::to_string(count);
  };
  const ledger::Counters& counters = result.counters;
  add("total read:", std::to_string(counters.read()));
  add("ignored (--progress):", std::to_string(counters.ignored));
  add("parsed success:", std::to_string(counters.parsed()));
  add("parsed error:", std::to_string(counters.parse_errors));
  add("import success:", std::to_string(counters.imported));
  add("import error:", std::to_string(counters.errors));
  add("skipped:", unless_zero(counters.skipped));
  add("pending:", unless_zero(counters.pending));
  add("speed (rec per sec):", std::to_string(rows_per_second(result)));
  text += result.log_file.empty() && result.progress_file.empty() ? "" : "\n";
  add("import logs file:", result.log_file);
  add("failed recs file:", fmt::to_string(fmt::join(result.error_files, ", ")));
  add("imported recs file:", fmt::to_string(fmt::join(result.success_files, ", ")));
  add("import progress file:", result.progress_file);
  return result.verification ? text + "\n" + verification_text(*result.verification, false) : text;
}

void list_rejects(const ImportResult& result) {
  for (const std::string& reject : result.first_rejects) {
    base::alert(reject);
  }
  if (result.counters.errors <= kRejectsListed) {
    return;
  }
  base::alert(fmt::format(
      "{}{}; the commonest reasons:", base::counted(result.counters.errors, "rejected row"),
      result.log_file.empty() ? "" : ", all in " + result.log_file));
  const std::size_t width = std::to_string(result.counters.errors).size() + 2;
  for (const ledger::ReasonCount& count : result.reasons.commonest()) {
    base::alert(
        fmt::format("{:>{}}{} {}", count.rows, width, count.exact ? " " : "+", count.reason));
  }
}

}  // namespace

int ImportReport::print(const ImportResult& result, const TableList& tables) const {
  base::show_status("");
  const int code = exit_code(result);
  if (json_) {
    std::fputs(json_line(tables.added_to(as_json(job_, result))).c_str(), stdout);
  } else if (result.started && !(quiet_ && code == kDone)) {
    const std::string list = tables.text({"read", "ignored", "imported", "errors", "state"});
    std::fputs((list + as_text(job_, result) + (code == kDone ? "" : "\n")).c_str(), stdout);
  }
  // What to do next comes last, where a terminal leaves it in view.
  std::fflush(stdout);
  list_rejects(result);
  if (!result.error.empty()) {
    base::alert(result.error);
  }
  advise(line_, job_, result);
  return code;
}

int ImportReport::print(const job::TablesImport& result) const {
  TableList tables;
  for (const job::TablesImport::Table& table : result.tables) {
    Json facts{{"state", "not begun"}};
    if (table.result) {
      facts["state"] = table.result->ending == Ending::reached_end ? "done" : "stopped";
      facts.update(as_json(job_, *table.result));
    }
    tables.add(table.space, facts);
  }
  return print(result.total, tables);
}

}  // namespace ttbulk::cli
