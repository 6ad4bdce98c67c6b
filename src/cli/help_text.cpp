#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/manual.hpp"
#include "ttbulk/base/wrap.hpp"

namespace ttbulk::cli {
namespace {

constexpr std::size_t kWidth = 80;
constexpr std::size_t kFlagColumn = 30;
constexpr std::size_t kCommandColumn = 14;

// `term`, and beside it `text`, wrapped and starting at `column`.
std::string entry(const std::string& term, std::string_view text, std::size_t column) {
  const bool fits = term.size() + 2 <= column;
  return fmt::format("{}{:<{}}{}\n", fits ? "" : term + "\n", fits ? term : "", column,
                     base::wrapped(text, column, kWidth));
}

}  // namespace

std::string help_text(const Manual& manual) {
  std::string text = fmt::format("{}.\n\nExamples:\n", kSummary);
  for (const CommandPage& page : manual.commands) {
    text += fmt::format("  ttbulk {} {}\n", page.name, page.examples.front().words);
  }
  text += "\nCommands:\n";
  for (const CommandPage& page : manual.commands) {
    text += entry("  " + page.name, page.summary, kCommandColumn);
  }
  text +=
      "\nAbout ttbulk:\n"
      "  ttbulk COMMAND --help       Print a command's examples and flags\n"
      "  ttbulk --version            Print the version\n"
      "  ttbulk man                  Print the man page\n"
      "  ttbulk completion bash|zsh  Print a shell's completion script\n"
      "\nExit codes:\n";
  for (const auto& [code, meaning] : kExitCodes) {
    text += entry(fmt::format("  {}", code), meaning, kCommandColumn);
  }
  return text;
}

std::string help_text(const CommandPage& page) {
  std::string text = page.summary + ".\n\nExamples:\n";
  for (const Example& example : page.examples) {
    text += fmt::format("  # {}\n  ttbulk {} {}\n", example.what, page.name, example.words);
  }
  text += "\nUsage:\n";
  for (const std::string& form : page.usage) {
    text += fmt::format("  ttbulk {} {} [flags]\n", page.name, form);
  }
  text += entry("", kArgumentsNote, 2);
  std::string group;
  for (const FlagEntry& flag : page.flags) {
    if (std::exchange(group, flag.group) != flag.group) {
      text += "\n" + group + ":\n";
    }
    text += entry(fmt::format("  {}{}{}", fmt::join(flag.names, ", "),
                              flag.value.empty() ? "" : " ", flag.value),
                  flag.help, kFlagColumn);
  }
  return text;
}

}  // namespace ttbulk::cli
