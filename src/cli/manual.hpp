#pragma once

#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// The flags' definitions as plain data, from which --help, the man page and the completions come.
namespace ttbulk::cli {

inline constexpr std::string_view kSummary = "Bulk-load data into Tarantool, and get it out again";

inline constexpr std::string_view kArgumentsNote =
    "A URI is [USER[:PASSWORD]@]HOST:PORT, or the path of a socket. A FILE of - is standard input "
    "or output.";

inline constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kExitCodes{{
    {"0", "Done, and no row was rejected"},
    {"1", "Stopped by a rejected row or an error"},
    {"2", "The command line is wrong"},
    {"3", "Reached the end, with rejected rows or with differences"},
    {"130, 143", "Stopped by SIGINT, SIGTERM"},
}};

struct Example {
  std::string_view what;
  // The words after `ttbulk COMMAND`.
  std::string_view words;
};

struct FlagEntry {
  // With their dashes, the short one first.
  std::vector<std::string> names;
  // Such as FILE, or choices such as stop|skip. Empty for a switch.
  std::string value;
  std::string help;
  std::string group;
};

struct CommandPage {
  std::string name;
  std::string summary;
  std::vector<std::string> usage;
  std::vector<Example> examples;
  std::vector<FlagEntry> flags;
};

struct Manual {
  std::string version;
  std::vector<CommandPage> commands;
};

// Adds the command's examples, and sorts its flags by group with the common ones first.
void arrange(CommandPage& page);

[[nodiscard]] std::string help_text(const Manual& manual);
[[nodiscard]] std::string help_text(const CommandPage& page);
[[nodiscard]] std::string man_page(const Manual& manual);
[[nodiscard]] std::string bash_completion(const Manual& manual);
[[nodiscard]] std::string zsh_completion(const Manual& manual);

}  // namespace ttbulk::cli
