#pragma once

#include <memory>
#include <string>
#include <vector>

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace ttbulk::cli {

// The option that holds a command's words other than flags.
inline constexpr const char* kArguments = "ARGUMENTS";

struct DefinedCommand {
  std::unique_ptr<CLI::App> app;
  std::vector<std::string>* arguments = nullptr;
  std::vector<std::string> usage;
};

// Picks the command, and has CLI11 parse its flags.
class CommandLine {
 public:
  explicit CommandLine(std::string version);
  ~CommandLine();

  // `usage` lists the forms of the words that parsing puts into `arguments`.
  CLI::App& add_command(const std::string& name, const std::string& help,
                        std::vector<std::string>& arguments, std::vector<std::string> usage);
  // False once it has printed the help, the version or the like. Throws base::UsageError.
  [[nodiscard]] bool parse(int count, char** words);
  // The command's name, as far as parsing got; empty for none.
  [[nodiscard]] std::string chosen() const;
  // After parsing.
  [[nodiscard]] const DefinedCommand& command() const { return *chosen_; }
  // As the user called it.
  [[nodiscard]] const std::string& program() const { return program_; }

 private:
  // What ttbulk says about itself, if that is what `words` ask for.
  [[nodiscard]] std::string answer(const std::vector<std::string>& words) const;
  [[nodiscard]] const DefinedCommand& find(const std::string& name) const;
  void parse_flags(const std::vector<std::string>& words) const;

  std::string version_;
  std::string program_;
  std::vector<DefinedCommand> commands_;
  const DefinedCommand* chosen_ = nullptr;
};

// False for one that only --config gave.
[[nodiscard]] bool on_command_line(const CLI::App& command, const CLI::Option* option);

}  // namespace ttbulk::cli
