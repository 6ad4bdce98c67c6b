#include "cli/command_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include <CLI/CLI.hpp>

#include "cli/config_file.hpp"
#include "cli/manual.hpp"
#include "cli/print.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/nearest.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::cli {
namespace {

using base::UsageError;
using Words = std::vector<std::string>;

Words names_of(const CLI::Option& option) {
  Words names;
  for (const std::string& letter : option.get_snames()) {
    names.push_back("-" + letter);
  }
  for (const std::string& word : option.get_lnames()) {
    names.push_back("--" + word);
  }
  return names;
}

CommandPage page_of(const DefinedCommand& command) {
  const CLI::App& app = *command.app;
  CommandPage page{
      .name = app.get_name(), .summary = app.get_description(), .usage = command.usage};
  for (const CLI::Option* option : app.get_options()) {
    if (option->nonpositional()) {
      page.flags.push_back({.names = names_of(*option),
                            .value = option->get_expected_min() == 0 ? "" : option->get_type_name(),
                            .help = option->get_description(),
                            .group = option->get_group()});
    }
  }
  arrange(page);
  return page;
}

const CLI::Option* flag_with_value(const CLI::App& app, const std::string& name) {
  const CLI::Option* option = name.starts_with('-') ? app.get_option_no_throw(name) : nullptr;
  return option != nullptr && option->get_expected_min() != 0 ? option : nullptr;
}

// What other loaders call it, and what ttbulk does.
constexpr std::array<std::pair<std::string_view, std::string_view>, 9> kSynonyms{{
    {"--charset", "--encoding"},
    {"--continue", "--progress"},
    {"--ignore-errors", "--on-error=skip"},
    {"--overwrite", "--truncate"},
    {"--replace", "--on-exist=replace"},
    {"--resume", "--progress"},
    {"--sep", "--delimiter"},
    {"--separator", "--delimiter"},
    {"--upsert", "--on-exist=replace"},
}};

std::string flag_suggestion(std::string_view typed, const Words& known) {
  for (const auto& [synonym, meant] : kSynonyms) {
    if (synonym == typed && std::ranges::contains(known, meant.substr(0, meant.find('=')))) {
      return "; did you mean " + base::quoted(meant) + "?";
    }
  }
  return base::suggestion(typed, known);
}

[[noreturn]] void throw_unknown_flag(const CLI::App& app, const std::string& word) {
  Words known;
  for (const CLI::Option* option : app.get_options()) {
    known.append_range(names_of(*option));
  }
  // Its value may be a password.
  const std::string name = word.substr(0, word.find('='));
  const std::string shown = word.starts_with("--") ? name : word.substr(0, 2);
  throw UsageError("unknown flag " + shown + flag_suggestion(name, known));
}

}  // namespace

CommandLine::CommandLine(std::string version) : version_(std::move(version)) {}

CommandLine::~CommandLine() = default;

CLI::App& CommandLine::add_command(const std::string& name, const std::string& help,
                                   Words& arguments, Words usage) {
  commands_.push_back({std::make_unique<CLI::App>(help, name), &arguments, std::move(usage)});
  CLI::App& app = *commands_.back().app;
  app.allow_extras();
  app.add_option(kArguments, arguments);
  app.set_help_flag("-h,--help", "Print this help")->configurable(false);
  accept_config_file(app, commands_);
  return app;
}

bool CommandLine::parse(int count, char** words) {
  program_ = count > 0 ? words[0] : "ttbulk";
  Words rest(words + std::min(count, 1), words + count);
  // As in `tt crud import` and `tt crud export`.
  if (!rest.empty() && rest.front() == "crud") {
    rest.erase(rest.begin());
  }
  if (const std::string text = answer(rest); !text.empty()) {
    print(text);
    return false;
  }
  chosen_ = &find(rest.empty() ? "" : rest.front());
  try {
    parse_flags({rest.begin() + 1, rest.end()});
  } catch (const CLI::CallForHelp&) {
    print(help_text(page_of(*chosen_)));
    return false;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  return true;
}

std::string CommandLine::answer(const Words& words) const {
  const std::string first = words.empty() ? "" : words.front();
  const auto manual = [&] {
    Manual all{.version = version_};
    all.commands.append_range(commands_ | std::views::transform(page_of));
    return all;
  };
  if (first == "help" || first == "--help" || first == "-h") {
    return words.size() == 1 ? help_text(manual()) : help_text(page_of(find(words[1])));
  }
  // What tt asks a module that has no manifest: the first alone up to 2.8, and later both at once.
  if (first == "--description") {
    return std::ranges::contains(words, "--version")
               ? fmt::format("version: {}\nhelp: {}\n", version_, kSummary)
               : fmt::format("{}\n", kSummary);
  }
  if (first == "--version") {
    return fmt::format("ttbulk {}\n", version_);
  }
  if (first == "man") {
    return man_page(manual());
  }
  if (first != "completion") {
    return "";
  }
  if (words.size() != 2 || (words[1] != "bash" && words[1] != "zsh")) {
    throw UsageError("expected completion bash, or completion zsh");
  }
  return words[1] == "bash" ? bash_completion(manual()) : zsh_completion(manual());
}

const DefinedCommand& CommandLine::find(const std::string& name) const {
  Words names;
  for (const DefinedCommand& command : commands_) {
    if (command.app->get_name() == name) {
      return command;
    }
    names.push_back(command.app->get_name());
  }
  // The word is not shown: with the command forgotten, it is a URI and may hold a password.
  const std::string expected = fmt::format("expected a command: {}", fmt::join(names, ", "));
  names.insert(names.end(), {"help", "man", "completion", "--version"});
  throw UsageError(expected + base::suggestion(name, names));
}

void CommandLine::parse_flags(const Words& words) const {
  CLI::App& app = *chosen_->app;
  Words reversed;
  for (const std::string& word : words) {
    // CLI11 would give `--null=` the next word for its value.
    if (word.starts_with("--") && word.ends_with('=') &&
        flag_with_value(app, word.substr(0, word.size() - 1)) != nullptr) {
      reversed.insert(reversed.end(), {word.substr(0, word.size() - 1), ""});
    } else {
      reversed.push_back(word);
    }
  }
  std::ranges::reverse(reversed);
  try {
    app.parse(reversed);
  } catch (const CLI::ArgumentMismatch&) {
    if (const CLI::Option* last = flag_with_value(app, words.empty() ? "" : words.back())) {
      throw UsageError(fmt::format("{} needs a value: {}", words.back(), last->get_type_name()));
    }
    throw;
  } catch (const CLI::FileError&) {
    throw UsageError("--config: cannot read " + app.get_config_ptr()->results().back());
  }
  for (const std::string& extra : app.remaining()) {
    if (extra.starts_with("-:")) {
      chosen_->arguments->push_back(extra);  // Stdin and a space, though it looks like a flag.
    } else if (extra != "--") {
      throw_unknown_flag(app, extra);
    }
  }
}

std::string CommandLine::chosen() const {
  return chosen_ == nullptr ? "" : chosen_->app->get_name();
}

bool on_command_line(const CLI::App& command, const CLI::Option* option) {
  return std::ranges::contains(command.parse_order(), option);
}

}  // namespace ttbulk::cli
