#include "cli/resume_command.hpp"

#include <algorithm>
#include <set>

#include <CLI/CLI.hpp>

#include "cli/shell.hpp"
#include "ttbulk/io/url.hpp"

namespace ttbulk::cli {
namespace {

constexpr const char* kNeedsPassword = "set TT_CLI_PASSWORD";
constexpr std::string_view kKeyPassword = "ssl_password=";

// Writes the command anew from what was parsed, so that no spelling of a secret can slip through.
class Rewriter {
 public:
  Rewriter(const CommandLine& line, const job::ImportOptions& job) : job_(job) {
    const CLI::App& app = *line.command().app;
    words_ = {line.program(), app.get_name()};
    const std::vector<std::string> arguments = on_command_line(app, app.get_option(kArguments))
                                                   ? safe_arguments(*line.command().arguments)
                                                   : std::vector<std::string>();
    const bool like_flags = std::ranges::any_of(
        arguments, [](const std::string& word) { return word.starts_with('-') && word != "-"; });
    if (!like_flags) {
      words_.append_range(arguments);
    }
    add_flags(app);
    if (like_flags) {
      words_.emplace_back("--");
      words_.append_range(arguments);
    }
    if (std::ranges::contains(job.inputs, "-")) {
      needs_.insert("pipe in the same input");
    }
  }

  [[nodiscard]] ResumeCommand result() const {
    ResumeCommand command{.needs = {needs_.begin(), needs_.end()}};
    for (const std::string& word : words_) {
      command.text += (command.text.empty() ? "" : " ") + shell_quoted(word);
    }
    return command;
  }

 private:
  std::vector<std::string> safe_arguments(const std::vector<std::string>& given) {
    std::vector<std::string> arguments{without_passwords(given.front())};
    for (const std::string& input : job_.inputs) {
      arguments.push_back(io::without_secrets(input));
      if (arguments.back() != input) {
        needs_.insert("put back the URL's login or query");
      }
    }
    if (given.size() > 2) {
      arguments.push_back(job_.target.space);
    } else if (!job_.target.space.empty()) {
      arguments.back() =
          (arguments.back() == "-" ? "" : arguments.back()) + ":" + job_.target.space;
    }
    return arguments;
  }

  std::string without_passwords(std::string uris) {
    // The job's own addresses may have the password of a flag in place of the URI's.
    const iproto::Tls tls = job_.target.addresses.front().credentials.tls.value_or(iproto::Tls());
    for (const iproto::Address& address : iproto::parse_addresses(uris, tls)) {
      const auto& user = address.credentials.user;
      const auto& password = address.credentials.password;
      const std::string login = password ? user.value_or("") + ":" + *password + "@" : "";
      if (const std::size_t at = uris.find(login); password && at != std::string::npos) {
        uris.replace(at, login.size(), user.value_or("") + "@");
        needs_.insert(kNeedsPassword);
      }
    }
    for (std::size_t at = 0; (at = uris.find(kKeyPassword, at)) != std::string::npos;) {
      at += kKeyPassword.size();
      uris.erase(at, uris.find_first_of("&,", at) - at);
      needs_.insert("fill in ssl_password");
    }
    return uris;
  }

  void add_flags(const CLI::App& app) {
    std::set<const CLI::Option*> done{app.get_option(kArguments), app.get_option("--progress")};
    for (const CLI::Option* option : app.parse_order()) {
      if (done.insert(option).second) {
        for (const std::string& value : option->results()) {
          add_flag(*option, value);
        }
      }
    }
    words_.push_back(job_.ledger.progress ? "--progress=" + job_.ledger.progress->string()
                                          : "--progress");
  }

  void add_flag(const CLI::Option& option, const std::string& value) {
    const std::string name = "--" + option.get_lnames().front();
    if (name == "--password") {
      needs_.insert(kNeedsPassword);
    } else if (name == "--http-header") {
      needs_.insert("add " + name + " again");
    } else if (option.get_expected_min() != 0) {
      words_.insert(words_.end(), {name, value});
    } else if (value == "false" && !option.get_fnames().empty()) {
      words_.push_back("--" + option.get_fnames().front());
    } else {
      words_.push_back(value == "true" ? name : name + "=" + value);
    }
  }

  const job::ImportOptions& job_;
  std::vector<std::string> words_;
  std::set<std::string> needs_;
};

}  // namespace

ResumeCommand resume_command(const CommandLine& line, const job::ImportOptions& job) {
  return Rewriter(line, job).result();
}

}  // namespace ttbulk::cli
