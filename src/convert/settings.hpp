#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ttbulk/base/error.hpp"
#include "ttbulk/convert/converter.hpp"
#include "ttbulk/value/date.hpp"
#include "ttbulk/value/spec.hpp"

namespace ttbulk::convert {

// One field=column of --match.
struct Pair {
  std::uint32_t field;
  std::string column;
};

// One entry of --fields.
struct Declaration {
  std::string name;
  std::optional<schema::Type> type;
  std::string format;
};

// One --set.
struct Constant {
  enum class Kind : std::uint8_t { text, now, file, line, uuid };

  std::uint32_t field;
  Kind kind;
  // The value for Kind::text; otherwise the generator's name.
  std::string text;
  // It fills only the rows that bring no value of their own.
  bool yields = false;
};

// The command line, checked against the space. It holds for every file of the job.
struct Settings {
  enum class Match : std::uint8_t { automatic, header, position, pairs };

  Settings(schema::Space target, Options given, Stamp job);

  schema::Space space;
  Options options;
  Stamp stamp;
  Match match = Match::automatic;
  std::vector<Pair> pairs;
  std::vector<Declaration> declarations;
  std::vector<Constant> constants;
  value::NumberStyle numbers;
  value::DateStyle dates;
  std::vector<std::string> field_names;

  [[nodiscard]] const Constant* constant_for(std::uint32_t field) const;
  // Whether the input must give this field a value.
  [[nodiscard]] bool required(std::uint32_t field) const;

 private:
  [[nodiscard]] std::uint32_t field_named(std::string_view name, std::string_view flag) const;
  void read_match();
  void read_constant(std::string_view assignment);
};

// Runs `step`, and puts the flag before the message of a usage error.
template <typename Step>
auto blaming(const std::string& flag, Step step) {
  try {
    return step();
  } catch (const base::UsageError& error) {
    throw base::UsageError(flag + ": " + error.what());
  }
}

// The field=column pairs of --match.
[[nodiscard]] std::vector<std::string_view> split_pairs(std::string_view text);

// The places of `name` among `names`: its exact matches, else those ignoring case and outer spaces.
[[nodiscard]] std::vector<std::uint32_t> find_name(std::span<const std::string> names,
                                                   std::string_view name);

// The 0-based place that a 1-based number stands for.
[[nodiscard]] std::optional<std::uint32_t> read_position(std::string_view text);

// `"a", "b"`, shortened if long.
[[nodiscard]] std::string list_names(std::span<const std::string> names);

}  // namespace ttbulk::convert
