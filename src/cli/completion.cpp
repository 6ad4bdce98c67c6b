#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/manual.hpp"
#include "cli/shell.hpp"

namespace ttbulk::cli {
namespace {

// Separated by spaces; empty unless the flag's value is one of a few words.
std::string choices_of(const FlagEntry& flag) {
  std::string choices = flag.value.contains('|') ? flag.value : "";
  std::ranges::replace(choices, '|', ' ');
  return choices;
}

std::string bash_cases(const CommandPage& page) {
  std::string cases;
  std::vector<std::string> names;
  for (const FlagEntry& flag : page.flags) {
    names.append_range(flag.names);
    if (const std::string choices = choices_of(flag); !choices.empty()) {
      cases += fmt::format("    {0}:{1}) words='{2}' ;;\n", page.name,
                           fmt::join(flag.names, " | " + page.name + ":"), choices);
    }
  }
  return cases + fmt::format("    {}:*) [[ $current == -* ]] && words='{}' ;;\n", page.name,
                             fmt::join(names, " "));
}

// For a description in _arguments, where brackets and colons are syntax.
std::string zsh_text(std::string_view text) {
  std::string out;
  for (const char byte : text) {
    out += std::string_view("\\[]:").contains(byte) ? "\\" : "";
    out += byte;
  }
  return out;
}

std::string zsh_case(const CommandPage& page) {
  std::string text = fmt::format("  {}) _arguments -s \\\n", page.name);
  for (const FlagEntry& flag : page.flags) {
    const std::string choices = choices_of(flag);
    const bool path = flag.value == "FILE" || flag.value == "DIR" || flag.value == "SCRIPT";
    const std::string action = !choices.empty() ? "(" + choices + ")" : path ? "_files" : " ";
    const std::string value = flag.value.empty() ? "" : ":" + zsh_text(flag.value) + ":" + action;
    for (const std::string& name : flag.names) {
      const char* joint = value.empty() ? "" : name.starts_with("--") ? "=" : "+";
      text += fmt::format("    {} \\\n", shell_quoted(fmt::format("*{}{}[{}]{}", name, joint,
                                                                  zsh_text(flag.help), value)));
    }
  }
  return text + "    '*:argument:_files' ;;\n";
}

}  // namespace

std::string bash_completion(const Manual& manual) {
  std::string commands;
  std::string cases;
  for (const CommandPage& page : manual.commands) {
    commands += page.name + " ";
    cases += bash_cases(page);
  }
  return fmt::format(R"(# bash completion for ttbulk
_ttbulk() {{
  local at=1 current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} words=
  [[ ${{COMP_WORDS[1]}} == crud ]] && at=2
  local command=${{COMP_WORDS[at]}}
  ((COMP_CWORD > at)) || command=help
  # bash splits --flag=value into three words.
  if [[ $current == = ]]; then
    current=
  elif [[ $previous == = ]]; then
    previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  fi
  case $command:$previous in
    help:*) words='{}help man completion --help --version' ;;
    completion:*) words='bash zsh' ;;
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _ttbulk ttbulk
)",
                     commands, cases);
}

std::string zsh_completion(const Manual& manual) {
  std::string commands;
  std::string cases;
  for (const CommandPage& page : manual.commands) {
    commands += "  " + shell_quoted(page.name + ":" + page.summary) + "\n";
    cases += zsh_case(page);
  }
  return fmt::format(R"(#compdef ttbulk
local -a commands=(
{}  'help:Print the help' 'man:Print the man page' 'completion:Print a completion script'
)
if ((CURRENT > 2)) && [[ $words[2] == crud ]]; then
  shift words
  ((CURRENT--))
fi
if ((CURRENT == 2)); then
  _describe command commands
  return
fi
shift words
((CURRENT--))
case $words[1] in
  help) _describe command commands ;;
  completion) _arguments '1:shell:(bash zsh)' ;;
{}esac
)",
                     commands, cases);
}

}  // namespace ttbulk::cli
