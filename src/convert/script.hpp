#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "convert/datum.hpp"
#include "convert/settings.hpp"

struct lua_State;

namespace ttbulk::convert {

// The user's --transform script, run by script_driver.lua. For one thread at a time.
class Script {
 public:
  struct Input {
    const std::shared_ptr<const reader::Source>& source;
    std::span<const std::string> names;
    std::uint32_t record;
    std::uint64_t line;
    // Without its line ending.
    std::string_view text;
    std::span<const Datum> columns;
  };

  // Throws base::UsageError if the script cannot be loaded.
  explicit Script(const Settings& settings);

  [[nodiscard]] bool parses_lines() const { return parses_lines_; }

  // Each throws base::Error if the script's function fails. Only the first start() counts.
  void start();
  void finish();

  // Replaces `fields` with the script's row, which stays valid until the next call.
  [[nodiscard]] std::optional<Fault> run(const Input& input, std::vector<Datum>& fields);

 private:
  void push_driver(const char* function);
  // Calls what was pushed; the error's text if it fails.
  [[nodiscard]] std::optional<std::string> call(int arguments, int results);
  void call_hook(const char* name);
  void push_texts(std::span<const Datum> data);
  void begin_file(const Input& input);

  decltype(Options::on_unknown_key) on_unknown_key_;
  std::unique_ptr<lua_State, void (*)(lua_State*)> lua_;
  std::shared_ptr<const reader::Source> source_;
  bool parses_lines_ = false;
  bool started_ = false;
};

}  // namespace ttbulk::convert
