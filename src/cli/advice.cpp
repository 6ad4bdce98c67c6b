#include "cli/advice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "cli/resume_command.hpp"
#include "cli/shell.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/io/url.hpp"
#include "ttbulk/reader/input.hpp"

namespace ttbulk::cli {
namespace {

using job::ImportResult;
using Ending = ImportResult::Ending;

bool met_duplicates(const ImportResult& result) {
  return std::ranges::any_of(result.reasons.commonest(), [](const ledger::ReasonCount& count) {
    return count.reason.contains("Duplicate key exists");
  });
}

// The ways past rejected rows that need no editing of the input.
void name_flags(const job::ImportOptions& job, const ImportResult& result) {
  if (met_duplicates(result) && !job.target.replace && !job.mode.truncate && !job.mode.drop) {
    base::alert(
        "for a key that the space has, --on-exist=replace stores the new row and --on-exist=skip "
        "keeps the old; --truncate empties the space first");
  } else if (result.ending == Ending::too_many_rejects && job.batch.error_budget.rows == 0U) {
    base::alert("--on-error=skip sets rejected rows aside, and goes on");
  }
}

// Cron and systemd run a command in another directory than their reader's shell.
std::string change_of_directory() {
  std::error_code unknown;
  const std::string directory = std::filesystem::current_path(unknown);
  return ::isatty(STDERR_FILENO) != 0 || unknown ? "" : "cd " + shell_quoted(directory) + " && ";
}

// A dump that is edited no longer matches its own totals.
bool is_beyond_editing(const std::string& input) {
  return io::is_url(input) || reader::is_dump(input);
}

void offer_resume(const CommandLine& line, const job::ImportOptions& job,
                  const ImportResult& result) {
  ResumeCommand command = resume_command(line, job);
  if (result.counters.errors != 0) {
    const bool editable = std::ranges::none_of(job.inputs, is_beyond_editing);
    command.needs.insert(command.needs.begin(), editable ? "mend the rejected rows in the input"
                                                         : "remove the cause of the rejected rows");
  }
  base::alert(fmt::format(
      "to {}, {}{}run:", result.ending == Ending::reached_end ? "add the rest" : "resume",
      fmt::join(command.needs, ", "), command.needs.empty() ? "" : " and "));
  // Without the prefix of a message, to be copied whole.
  std::fputs(("  " + change_of_directory() + command.text + "\n").c_str(), stderr);
}

}  // namespace

void advise(const CommandLine& line, const job::ImportOptions& job, const ImportResult& result) {
  const bool complete = result.ending == Ending::reached_end && result.counters.errors == 0;
  const bool nothing_to_resume = result.ending == Ending::failed && result.counters.read() == 0;
  if (result.started && !job.target.dry_run && !complete && !nothing_to_resume) {
    name_flags(job, result);
    offer_resume(line, job, result);
  }
}

}  // namespace ttbulk::cli
