#include <unistd.h>

#include <algorithm>

#include "cli/arguments.hpp"
#include "cli/command.hpp"
#include "cli/flags.hpp"
#include "cli/preview_text.hpp"
#include "cli/print.hpp"
#include "cli/progress_bar.hpp"
#include "cli/signals.hpp"
#include "ttbulk/base/wrap.hpp"
#include "ttbulk/job/preview.hpp"
#include "ttbulk/schema/lua.hpp"

namespace ttbulk::cli {
namespace {

using base::UsageError;

// MAJOR.MINOR, and perhaps more.
schema::Version parse_version(std::string_view text) {
  constexpr std::string_view kFlag = "--server-version";
  const std::size_t dot = text.find('.');
  const std::string_view rest = dot == text.npos ? "0" : text.substr(dot + 1);
  return {parse_number(kFlag, text.substr(0, dot), 1, 99),
          parse_number(kFlag, rest.substr(0, rest.find('.')), 0, 99)};
}

std::size_t output_width() {
  constexpr std::size_t kUsual = 80;
  constexpr std::size_t kLeast = 50;
  const std::size_t columns = base::terminal_columns(STDOUT_FILENO);
  return columns == 0 ? kUsual : std::max(columns, kLeast);
}

// One that designs a space, and changes nothing.
class DesignCommand : public Command {
 protected:
  using Command::Command;

  void add_design_flags(Section& section) {
    section.list("--key", "FIELD,...", ',', options_.design.key, "The space's primary key");
    section.toggle("--sharded", destination_.sharded, "Design for a cluster");
    section.text("--server-version", "X.Y", "Design for this Tarantool (3.0)",
                 [this](const std::string& text) { destination_.server = parse_version(text); });
    input_.add(app_, options_);
  }
  void take_files() {
    if (arguments_.empty()) {
      throw UsageError("expected a FILE, or - for stdin");
    }
    options_.inputs = arguments_;
  }

  // Returns what to print.
  [[nodiscard]] virtual std::string work(const job::Watch& watch) = 0;

  job::ImportOptions options_;
  job::Destination destination_;
  std::string engine_;

 private:
  int execute() final {
    options_.target.dry_run = true;
    options_.design.vinyl = engine_ == "vinyl";
    input_.take(options_);
    ProgressBar bar(!quiet_);
    print(work({catch_signals(), bar.observer()}));
    return kDone;
  }

  InputFlags input_;
};

class SchemaCommand final : public DesignCommand {
 public:
  explicit SchemaCommand(CommandLine& line)
      : DesignCommand(line, "schema", "Print the Lua that creates a space for a file",
                      {"FILE..."}) {
    Section designing(app_, "Designing");
    designing.text("--space", "NAME", options_.target.space, "The space's name (the file's)");
    designing.choice("--engine", {"memtx", "vinyl"}, engine_, "The space's engine (memtx)");
    add_design_flags(designing);
    add_verbosity_flags();
  }

 private:
  std::string work(const job::Watch& watch) override {
    take_files();
    return schema::creation_lua(job::run_schema(options_, destination_, watch));
  }
};

class PreviewCommand final : public DesignCommand {
 public:
  explicit PreviewCommand(CommandLine& line)
      : DesignCommand(line, "preview", "Show how a file is read, and where its columns go",
                      {"FILE...", "URI FILE... SPACE"}) {
    Section showing(app_, "Showing");
    showing.number<std::size_t>("--rows", 1, 10'000, rows_,
                                fmt::format("Show the first N rows ({})", rows_));
    Section designing(app_, "Designing");
    add_design_flags(designing);
    server_.add(app_, options_.target);
    add_verbosity_flags();
  }

 private:
  std::string work(const job::Watch& watch) override {
    const bool designed = !starts_with_uri(arguments_);
    if (designed) {
      take_files();
    } else {
      take_inputs_and_space(arguments_, options_);
      server_.take(arguments_.front(), options_.target);
      if (!options_.design.key.empty() || destination_ != job::Destination()) {
        throw UsageError(
            "--key, --sharded and --server-version design a space, so they go with no URI");
      }
    }
    return preview_text(job::run_preview(options_, destination_, rows_, watch), designed,
                        output_width());
  }

  ServerFlags server_;
  std::size_t rows_ = 5;
};

}  // namespace

void add_design_commands(CommandLine& line, Commands& commands) {
  commands.push_back(std::make_unique<SchemaCommand>(line));
  commands.push_back(std::make_unique<PreviewCommand>(line));
}

}  // namespace ttbulk::cli
