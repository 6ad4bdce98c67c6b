#pragma once

#include <fmt/core.h>

#include <charconv>
#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/job/import.hpp"

// What the commands' flags have in common. CLI11 is slow to compile, and stays behind this header.
namespace ttbulk::cli {

template <typename Number>
Number parse_number(std::string_view flag, std::string_view text, Number least, Number most) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() ||
      !(number >= least && number <= most)) {
    throw base::UsageError(fmt::format("{}: expected a number from {} to {}, not {}", flag, least,
                                       most, base::quoted(text)));
  }
  return number;
}

// Adds the flags of one section of --help.
class Section {
 public:
  Section(CLI::App& command, std::string title) : command_(command), title_(std::move(title)) {}

  CLI::Option* text(const std::string& names, const std::string& kind, const std::string& help,
                    const std::function<void(const std::string&)>& store);

  template <typename Target>
  CLI::Option* text(const std::string& names, const std::string& kind, Target& target,
                    const std::string& help) {
    return text(names, kind, help, [&target](const std::string& value) { target = value; });
  }

  template <typename Number, typename Target>
  void number(const std::string& name, Number least, Number most, Target& target,
              const std::string& help) {
    text(name, "N", help, [=, &target](const std::string& value) {
      target = parse_number(name, value, least, most);
    });
  }

  // May be repeated, and with a `separator` takes several values at once.
  void list(const std::string& name, const std::string& kind, char separator,
            std::vector<std::string>& target, const std::string& help);
  void choice(const std::string& names, const std::vector<std::string>& choices,
              std::string& target, const std::string& help);
  void seconds(const std::string& name, std::chrono::duration<double>& target,
               const std::string& help);
  // Such as 16MiB.
  void size(const std::string& name, std::size_t& target, const std::string& help);
  CLI::Option* toggle(const std::string& names, bool& target, const std::string& help);
  // --NAME and --no-NAME; with neither, `target` stays unset.
  void either(const std::string& name, std::optional<bool>& target, const std::string& help);

 private:
  CLI::App& command_;
  std::string title_;
};

// Where the server is, and who connects. `options` must outlive parsing, here and below.
class ServerFlags {
 public:
  void add(CLI::App& command, target::Options& options);
  // After parsing.
  void take(const std::string& uris, target::Options& options);

 private:
  const CLI::App* command_ = nullptr;
  iproto::Credentials credentials_;
  iproto::Tls tls_;
  std::optional<std::string> password_file_;
};

void add_reader_flags(CLI::App& command, reader::Options& options);
void add_convert_flags(CLI::App& command, convert::Options& options);

// What decides the rows that an input stands for.
class InputFlags {
 public:
  void add(CLI::App& command, job::ImportOptions& options);
  // After parsing.
  void take(job::ImportOptions& options) const;
  // The name of one that was given to `command`, or nothing.
  [[nodiscard]] std::string any_given(const CLI::App& command) const;

 private:
  std::vector<CLI::Option*> flags_;
  std::string bucket_id_;
  bool keep_bucket_id_ = false;
  std::optional<unsigned> threads_;
};

}  // namespace ttbulk::cli
