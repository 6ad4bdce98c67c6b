#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "cli/arguments.hpp"
#include "cli/command.hpp"
#include "cli/flags.hpp"
#include "cli/print.hpp"
#include "cli/progress_bar.hpp"
#include "cli/signals.hpp"
#include "cli/verification_report.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/io/url.hpp"
#include "ttbulk/job/scan.hpp"
#include "ttbulk/job/tables.hpp"

namespace ttbulk::cli {
namespace {

using base::UsageError;

// One that reads a space through.
class ScanCommand : public Command {
 protected:
  using Command::Command;

  void add_last_flags(target::Options& options) {
    server_.add(app_, options);
    add_verbosity_flags();
  }
  void add_exclusion_flag(Section& section, job::VerifyOptions& options) {
    section.list("--exclude-fields", "FIELD,...", ',', options.excluded_fields,
                 "Leave out these fields, by name or number");
  }

  [[nodiscard]] virtual target::Options& target() = 0;
  // Throws unless the first argument is there.
  virtual void take_arguments() = 0;
  [[nodiscard]] virtual int work(const job::Watch& watch) = 0;

 private:
  int execute() final {
    take_arguments();
    server_.take(arguments_.front(), target());
    ProgressBar bar(!quiet_);
    // Without a bar, the server is not asked how many rows there are.
    return work({catch_signals(), bar.shown() ? bar.observer() : nullptr});
  }

  ServerFlags server_;
};

class VerifyCommand final : public ScanCommand {
 public:
  explicit VerifyCommand(CommandLine& line)
      : ScanCommand(line, "verify", "Compare a file with a space",
                    {"URI FILE... SPACE", "URI FILE:SPACE", "URI DUMP"}) {
    Section comparing(app_, "Comparing");
    comparing.toggle("--exact", exact_, "Also fail on rows that only the space has");
    add_exclusion_flag(comparing, options_);
    comparing.number<std::size_t>("--max-listed", 0, 1'000'000'000, options_.most_listed,
                                  fmt::format("Name at most N rows ({})", options_.most_listed));
    input_.add(app_, options_.import);
    add_last_flags(options_.import.target);
    Section(app_, "Output").toggle("--json", json_, "Print the report as JSON");
  }

 private:
  target::Options& target() override { return options_.import.target; }

  void take_arguments() override {
    take_inputs_and_space(arguments_, options_.import);
    input_.take(options_.import);
  }

  int work(const job::Watch& watch) override {
    const VerifyStyle style{.exact = exact_, .json = json_, .quiet = quiet_};
    if (!options_.import.target.space.empty()) {
      return report(job::run_verify(options_, watch), style);
    }
    const job::TablesVerification result = job::verify_tables(options_, watch);
    TableList tables;
    for (const job::TablesVerification::Table& table : result.tables) {
      tables.add(table.space, verification_json(table.result, exact_));
    }
    return report(result.total, style, tables);
  }

  job::VerifyOptions options_;
  InputFlags input_;
  bool exact_ = false;
  bool json_ = false;
};

class ChecksumCommand final : public ScanCommand {
 public:
  explicit ChecksumCommand(CommandLine& line)
      : ScanCommand(line, "checksum", "Print a checksum and the number of rows of each space",
                    {"URI SPACE...", "URI --spaces REGEX"}) {
    Section summing(app_, "Summing");
    summing.text("--spaces", "REGEX", options_.pattern, "The spaces whose names match");
    add_exclusion_flag(summing, options_);
    summing.list("--file", "FILE", '\0', options_.import.inputs,
                 "Sum what this input would leave in the space; may be repeated");
    input_.add(app_, options_.import);
    add_last_flags(options_.import.target);
  }

 private:
  target::Options& target() override { return options_.import.target; }

  void take_arguments() override {
    if (arguments_.size() < (options_.pattern ? 1U : 2U)) {
      throw UsageError("expected URI SPACE..., or URI --spaces REGEX");
    }
    std::transform(arguments_.begin() + 1, arguments_.end(), std::back_inserter(options_.spaces),
                   space_named);
    if (!options_.import.inputs.empty() && (options_.pattern || options_.spaces.size() != 1)) {
      throw UsageError("--file goes with one space");
    }
    if (const std::string flag = input_.any_given(app_);
        options_.import.inputs.empty() && !flag.empty()) {
      throw UsageError(flag + " describes an input, so it goes with --file");
    }
    input_.take(options_.import);
  }

  int work(const job::Watch& watch) override {
    int code = kDone;
    job::run_checksum(options_, watch, [&](const job::Checksum& checksum) {
      for (const std::string& finding : checksum.rejects.findings) {
        base::alert(finding);
      }
      if (checksum.rejects.rejected != 0) {
        base::alert("the sum leaves out " +
                    base::counted(checksum.rejects.rejected, "rejected row"));
        code = kRowsRejected;
      }
      print(fmt::format("{} {:016x} {}\n", base::printable(checksum.space), checksum.sum,
                        checksum.rows));
    });
    return code;
  }

  job::ChecksumOptions options_;
  InputFlags input_;
};

class ExportCommand final : public ScanCommand {
 public:
  explicit ExportCommand(CommandLine& line)
      : ScanCommand(line, "export", "Write a space to a file",
                    {"URI SPACE FILE", "URI SPACE:FILE"}) {
    Section writing(app_, "Writing");
    writing.choice("--format", {"csv", "tsv", "json", "jsonl", "ndjson", "msgpack"},
                   options_.format, "By default the file's name says, or else csv");
    writing.toggle("--header", options_.header, "Start with the fields' names");
    writing.list("--fields", "FIELD,...", ',', options_.fields,
                 "Only these fields, by name or number, in this order");
    writing.number<std::uint64_t>("--limit", 0, std::numeric_limits<std::int64_t>::max(),
                                  options_.limit, "At most N rows");
    writing.toggle("--lossy", options_.lossy,
                   "Also write values that an import would not give back as they are");
    writing.toggle("--spreadsheet", options_.spreadsheet,
                   "CSV for Excel and the like, in which no cell can run as a formula");
    add_last_flags(options_.target);
  }

 private:
  target::Options& target() override { return options_.target; }

  void take_arguments() override {
    const auto colon = arguments_.size() == 2 && !io::is_url(arguments_[1])
                           ? arguments_[1].find(':')
                           : std::string::npos;
    if (colon != std::string::npos) {
      options_.target.space = arguments_[1].substr(0, colon);
      options_.file = colon + 1 == arguments_[1].size() ? "-" : arguments_[1].substr(colon + 1);
    } else if (arguments_.size() == 3) {
      options_.target.space = space_named(arguments_[1]);
      options_.file = arguments_[2];
    }
    if (options_.target.space.empty() || options_.file.empty()) {
      throw UsageError("expected URI SPACE FILE, or URI SPACE:FILE");
    }
  }

  int work(const job::Watch& watch) override {
    const std::uint64_t rows = job::run_export(options_, watch);
    base::notice(
        fmt::format("exported {} to {}", base::counted(rows, "row"),
                    options_.file == "-" ? "standard output" : io::without_secrets(options_.file)));
    return kDone;
  }

  job::ExportOptions options_;
};

}  // namespace

void add_scan_commands(CommandLine& line, Commands& commands) {
  commands.push_back(std::make_unique<VerifyCommand>(line));
  commands.push_back(std::make_unique<ChecksumCommand>(line));
  commands.push_back(std::make_unique<ExportCommand>(line));
}

}  // namespace ttbulk::cli
