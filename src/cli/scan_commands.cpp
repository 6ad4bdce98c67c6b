#include "cli/scan_commands.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <limits>

#include "cli/flags.hpp"
#include "cli/print.hpp"
#include "cli/tables_command.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/base/packer.hpp"
#include "ttbulk/cli/progress_bar.hpp"
#include "ttbulk/cli/signals.hpp"
#include "ttbulk/cli/summary.hpp"
#include "ttbulk/io/url.hpp"
#include "ttbulk/job/scan.hpp"
#include "ttbulk/value/print.hpp"

namespace ttbulk::cli {
namespace {

using base::UsageError;

std::vector<std::pair<std::string_view, std::uint64_t>> counts_of(const job::Verification& result) {
  return {{"equal", result.equal},         {"missing", result.missing},
          {"different", result.different}, {"rejected", result.rejected},
          {"repeated", result.repeated},   {"extra", result.extra}};
}

std::vector<std::string> findings_of(const job::Verification& result, bool exact) {
  std::vector<std::string> lines = result.findings;
  lines.insert(lines.end(), result.extras.begin(),
               exact ? result.extras.end() : result.extras.begin());
  return lines;
}

class Command : public ScanCommand {
 public:
  [[nodiscard]] std::string_view name() const final { return name_; }

  int run() final {
    set_verbosity(quiet_, verbose_);
    take_arguments();
    server_.take(arguments_.front(), target());
    ProgressBar bar(!quiet_);
    job::Watch watch{catch_signals()};
    // Without a bar, the server is not asked how many rows there are.
    if (!quiet_ && ::isatty(STDERR_FILENO) != 0) {
      watch.observer = std::bind_front(&ProgressBar::update, &bar);
    }
    return work(watch);
  }

 protected:
  Command(CommandLine& line, std::string name, const std::string& help, const std::string& usage)
      : name_(std::move(name)), app_(line.add_command(name_, help, arguments_, usage)) {}

  void add_last_flags(target::Options& options) {
    server_.add(app_, options);
    add_verbosity_flags(app_, quiet_, verbose_);
  }
  void add_exclusion_flag(Section& section, job::VerifyOptions& options) {
    section.list("--exclude-fields", "FIELD,...", ',', options.excluded_fields,
                 "Leave out these fields, by name or number");
  }

  [[nodiscard]] virtual target::Options& target() = 0;
  // Throws unless the first argument is there.
  virtual void take_arguments() = 0;
  [[nodiscard]] virtual int work(const job::Watch& watch) = 0;

  std::string name_;
  std::vector<std::string> arguments_;
  CLI::App& app_;
  bool quiet_ = false;

 private:
  ServerFlags server_;
  bool verbose_ = false;
};

class VerifyCommand final : public Command {
 public:
  explicit VerifyCommand(CommandLine& line)
      : Command(line, "verify", "Compare a file with a space",
                "URI FILE... SPACE, URI FILE:SPACE, or URI DUMP; - is stdin") {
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
    if (options_.import.target.space.empty()) {
      return verify_tables(options_, watch, {.exact = exact_, .json = json_, .quiet = quiet_});
    }
    const job::Verification result = job::run_verify(options_, watch);
    const bool equal = result.faults() == 0 && (!exact_ || result.extra == 0);
    if (json_) {
      print(verification_json(result, exact_) + "\n");
    } else if (!quiet_ || !equal) {
      print(verification_text(result, exact_));
    }
    return equal ? kDone : kRowsRejected;
  }

  job::VerifyOptions options_;
  InputFlags input_;
  bool exact_ = false;
  bool json_ = false;
};

class ChecksumCommand final : public Command {
 public:
  explicit ChecksumCommand(CommandLine& line)
      : Command(line, "checksum", "Print a checksum and the number of rows of each space",
                "URI SPACE...") {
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
    options_.spaces.assign(arguments_.begin() + 1, arguments_.end());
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

class ExportCommand final : public Command {
 public:
  explicit ExportCommand(CommandLine& line)
      : Command(line, "export", "Write a space to a file",
                "URI SPACE FILE, or URI SPACE:FILE; - is stdout") {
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
      options_.target.space = arguments_[1];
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

std::vector<std::unique_ptr<ScanCommand>> add_scan_commands(CommandLine& line) {
  std::vector<std::unique_ptr<ScanCommand>> commands;
  commands.push_back(std::make_unique<VerifyCommand>(line));
  commands.push_back(std::make_unique<ChecksumCommand>(line));
  commands.push_back(std::make_unique<ExportCommand>(line));
  return commands;
}

std::string verification_text(const job::Verification& result, bool exact) {
  const std::vector<std::string> findings = findings_of(result, exact);
  std::string text;
  for (const std::string& finding : findings) {
    text += base::printable(finding) + "\n";
  }
  if (const std::uint64_t more = result.faults() + (exact ? result.extra : 0) - findings.size()) {
    text += fmt::format("{} more; ttbulk verify --max-listed lists them\n", more);
  }
  text += text.empty() ? "VERIFY SUMMARY\n\n" : "\nVERIFY SUMMARY\n\n";
  for (const auto& [label, count] : counts_of(result)) {
    text += fmt::format("{:<22} {}\n", std::string(label) + ":", count);
  }
  return text;
}

std::string verification_json(const job::Verification& result, bool exact) {
  const auto counts = counts_of(result);
  const std::vector<std::string> findings = findings_of(result, exact);
  base::Buffer packed;
  base::Packer(packed).pack_map(static_cast<std::uint32_t>(counts.size() + 1));
  for (const auto& [label, count] : counts) {
    base::pack_string(packed, label);
    base::Packer(packed).pack_uint64(count);
  }
  base::pack_string(packed, "findings");
  base::Packer(packed).pack_array(static_cast<std::uint32_t>(findings.size()));
  for (const std::string& finding : findings) {
    base::pack_string(packed, base::printable(finding));
  }
  base::Buffer json;
  value::print_json(schema::Type::map, packed.view(), json);
  return std::string(json.view());
}

}  // namespace ttbulk::cli
