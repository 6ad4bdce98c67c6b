#include "cli/config_file.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <map>

#include <CLI/CLI.hpp>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/nearest.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::cli {
namespace {

constexpr const char* kArgumentsKey = "arguments";

std::string flag_of(const std::string& key) {
  return key == kArgumentsKey ? kArguments : "--" + key;
}

const CLI::Option* find_key(const CLI::App& command, const std::string& key) {
  const CLI::Option* option = command.get_option_no_throw(flag_of(key));
  return option != nullptr && option->get_configurable() ? option : nullptr;
}

// CLI11's own reader cuts a string at # and keeps its backslashes, which would change a password
// or a query. No message here holds a value, since any line may be a secret.
class TomlConfig final : public CLI::ConfigBase {
 public:
  TomlConfig(const CLI::App& command, const std::vector<DefinedCommand>& commands)
      : command_(command), commands_(commands) {}

  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    const toml::table file = read(input);
    Settings settings;
    for (const auto& [key, node] : file) {
      if (node.is_table()) {
        check_table(std::string(key.str()), node);
      } else {
        take(std::string(key.str()), node, settings);
      }
    }
    if (const toml::table* own = file[command_.get_name()].as_table()) {
      for (const auto& [key, node] : *own) {
        take(std::string(key.str()), node, settings);
      }
    }
    std::vector<CLI::ConfigItem> kept;
    for (const auto& [option, item] : settings) {
      if (!switched_off(*option, item) && !overruled(*option)) {
        kept.push_back(item);
      }
    }
    return kept;
  }

 private:
  using Settings = std::map<const CLI::Option*, CLI::ConfigItem>;

  [[noreturn]] void fail(const toml::source_region& where, const std::string& why) const {
    throw base::UsageError(fmt::format(
        "{}, line {}: {}", command_.get_config_ptr()->results().back(), where.begin.line, why));
  }

  toml::table read(std::istream& input) const {
    try {
      // toml++ would seek in the stream, which may be a pipe.
      return toml::parse(std::string(std::istreambuf_iterator<char>(input), {}));
    } catch (const toml::parse_error& error) {
      fail(error.source(), "this is not TOML; write each key once, as in key = \"text\"");
    }
  }

  void check_table(const std::string& name, const toml::node& table) const {
    std::vector<std::string> names;
    names.reserve(commands_.size());
    for (const DefinedCommand& command : commands_) {
      names.push_back(command.app->get_name());
    }
    if (!std::ranges::contains(names, name)) {
      fail(table.source(), fmt::format("the table {} is not named after a command{}",
                                       base::quoted(name), base::suggestion(name, names)));
    }
  }

  [[nodiscard]] std::string advice_on(const std::string& key) const {
    for (const DefinedCommand& other : commands_) {
      if (find_key(*other.app, key) != nullptr) {
        return fmt::format("; it belongs under [{}]", other.app->get_name());
      }
    }
    std::vector<std::string> keys{kArgumentsKey};
    for (const CLI::Option* option : command_.get_options()) {
      keys.append_range(option->get_lnames());
    }
    return base::suggestion(key, keys);
  }

  void take(const std::string& key, const toml::node& node, Settings& settings) const {
    const CLI::Option* option = find_key(command_, key);
    if (option == nullptr) {
      fail(node.source(), fmt::format("{} has no key {}{}", command_.get_name(), base::quoted(key),
                                      advice_on(key)));
    }
    CLI::ConfigItem item;
    item.name = key == kArgumentsKey ? kArguments : key;
    if (const toml::array* array = node.as_array()) {
      if (option->get_expected_max() <= 1) {
        fail(node.source(), base::quoted(key) + " takes one value, not a list");
      }
      for (const toml::node& element : *array) {
        item.inputs.push_back(text_of(key, element));
      }
    } else {
      item.inputs = {text_of(key, node)};
    }
    settings[option] = item;
  }

  [[nodiscard]] std::string text_of(const std::string& key, const toml::node& node) const {
    switch (node.type()) {
      case toml::node_type::string:
        return node.as_string()->get();
      case toml::node_type::integer:
        return std::to_string(node.as_integer()->get());
      case toml::node_type::floating_point:
        return fmt::to_string(node.as_floating_point()->get());
      case toml::node_type::boolean:
        return fmt::to_string(node.as_boolean()->get());
      default:
        fail(node.source(), base::quoted(key) + " takes text in quotes, a number, true or false");
    }
  }

  // CLI11 would count `quiet = false` as the flag's being given.
  static bool switched_off(const CLI::Option& option, const CLI::ConfigItem& item) {
    return item.inputs.empty() || (option.get_expected_min() == 0 && option.get_fnames().empty() &&
                                   item.inputs.front() == "false");
  }

  // --verbose on the command line overrides the file's `quiet`.
  [[nodiscard]] bool overruled(const CLI::Option& option) const {
    return std::ranges::any_of(option.get_excludes(), [&](const CLI::Option* rival) {
      return on_command_line(command_, rival);
    });
  }

  const CLI::App& command_;
  const std::vector<DefinedCommand>& commands_;
};

}  // namespace

void accept_config_file(CLI::App& command, const std::vector<DefinedCommand>& commands) {
  command.set_config("--config", "", "Take flags and arguments from this TOML file")
      ->type_name("FILE");
  command.config_formatter(std::make_shared<TomlConfig>(command, commands));
}

}  // namespace ttbulk::cli
