#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/manual.hpp"

namespace ttbulk::cli {
namespace {

// Text that roff prints as it is, and that can be pasted into a shell.
std::string roff(std::string_view text) {
  std::string out = text.starts_with('.') ? "\\&" : "";
  for (const char byte : text) {
    out += byte == '\\'   ? "\\e"
           : byte == '-'  ? "\\-"
           : byte == '\'' ? "\\(aq"
                          : std::string(1, byte);
  }
  return out;
}

std::string item(std::string_view term, std::string_view value, std::string_view text) {
  return fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(term), roff(value), roff(text));
}

std::string section(const CommandPage& page) {
  std::string text = fmt::format(".SH \"ttbulk {}\"\n{}.\n", page.name, roff(page.summary));
  for (const Example& example : page.examples) {
    text += fmt::format(".PP\n{}:\n.RS 2\n\\fBttbulk {} {}\\fR\n.RE\n", roff(example.what),
                        page.name, roff(example.words));
  }
  std::string group;
  for (const FlagEntry& flag : page.flags) {
    if (std::exchange(group, flag.group) != flag.group) {
      text += fmt::format(".SS \"{}\"\n", roff(group));
    }
    text += item(fmt::to_string(fmt::join(flag.names, ", ")), flag.value, flag.help);
  }
  return text;
}

}  // namespace

std::string man_page(const Manual& manual) {
  std::string text = fmt::format(
      ".TH TTBULK 1 \"\" \"ttbulk {}\"\n.nh\n.ad l\n.SH NAME\nttbulk \\- {}\n.SH SYNOPSIS\n",
      manual.version, roff(kSummary));
  for (const CommandPage& page : manual.commands) {
    for (const std::string& form : page.usage) {
      text += fmt::format("\\fBttbulk {}\\fR {} [flags]\n.br\n", page.name, roff(form));
    }
  }
  text +=
      ".SH DESCRIPTION\n"
      "Every row is stored exactly once and unchanged, or rejected with its line and reason.\n" +
      roff(kArgumentsNote) + "\n";
  for (const CommandPage& page : manual.commands) {
    text += section(page);
  }
  text += ".SH ENVIRONMENT\n" +
          item("TT_CLI_USERNAME, TT_CLI_PASSWORD", "", "The login, if no flag or URI gives it") +
          item("NO_COLOR", "", "Draw the progress bar without colour") + ".SH \"EXIT STATUS\"\n";
  for (const auto& [code, meaning] : kExitCodes) {
    text += item(code, "", meaning);
  }
  return text + ".SH \"SEE ALSO\"\nThe manual is in share/doc/ttbulk, beside share/man.\n";
}

}  // namespace ttbulk::cli
