// Types are inferred from a real file, and its values are then read by the real converter.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <random>
#include <regex>

#include "catch.hpp"
#include "ttbulk/base/file.hpp"
#include "ttbulk/convert/converter.hpp"
#include "ttbulk/infer/draft.hpp"
#include "ttbulk/reader/input.hpp"
#include "ttbulk/value/print.hpp"

namespace ttbulk::infer {
namespace {

using Texts = std::vector<std::string>;

struct Setting {
  char delimiter = ',';
  schema::Version server{3, 0};
  convert::Options options;
};

struct Loaded {
  std::string type;
  // As export prints them, or "! " and the reason.
  Texts values;
};

Loaded load(const Texts& column, const Setting& setting = {}) {
  base::File file(::memfd_create("column", 0), "column");
  file.write(fmt::format("id{}v\n", setting.delimiter));
  for (const std::string& text : column) {
    file.write(fmt::format("1{}\"{}\"\n", setting.delimiter, text));
  }
  reader::Input input({fmt::format("/proc/self/fd/{}", file.descriptor())},
                      {.header = true, .delimiter = setting.delimiter}, {}, {});
  reader::RecordChunk records;
  input.next(records);
  Draft draft({.space = {.server = setting.server}, .convert = setting.options});
  draft.add_file(records);
  const TextRules rules = draft.rules_for(*records.source);
  Clues seen;
  for (const std::string& text : column) {
    seen.add_text(text, rules);
  }
  std::vector<Clues> clues(2);
  clues[1].add_file(seen);

  const schema::Space space = draft.settle(clues);
  const schema::Field& field = space.fields[1];
  convert::Converter converter(space, setting.options, {});
  convert::TupleChunk tuples;
  converter.plan_for(records)->convert(records, tuples);
  Loaded loaded{fmt::format("{}{}", schema::type_name(field.type), field.nullable ? "?" : "")};
  std::vector<std::string_view> values;
  for (std::string_view bytes = tuples.bytes.view(); !bytes.empty();) {
    base::split_array(base::take_value(bytes), values);
    base::Buffer text;
    value::print_text(field.type, values[1], text);
    loaded.values.emplace_back(text.view());
  }
  for (const convert::Fault& fault : tuples.faults) {
    loaded.values.insert(loaded.values.begin() + fault.record, "! " + fault.reason);
  }
  return loaded;
}

// With no `printed`, the values come back as they were written.
void check(const Texts& column, const std::string& type, const Setting& setting = {},
           const Texts& printed = {}) {
  INFO(fmt::format("{}", fmt::join(column, " | ")));
  const Loaded loaded = load(column, setting);
  CHECK(loaded.type == type);
  CHECK(loaded.values == (printed.empty() ? column : printed));
}

TEST_CASE("whole numbers get the narrowest exact type") {
  check({"0", "18446744073709551615"}, "unsigned");
  check({"-9223372036854775808", "18446744073709551615"}, "integer");
  check({"1", "18446744073709551616"}, "decimal");
  check({"1", "100000000000000000000"}, "decimal");
  check({"1", std::string(39, '7')}, "string");
  check({"1", ""}, "unsigned?");
  check({"\u22125"}, "integer", {}, {"-5"});
}

TEST_CASE("what only looks like a number stays a string") {
  for (const char* text : {"0042",        "0E0",      "1e5",   "2310009E13", "+1",
                           "-0",          " 1",       "1 ",    "1.",         ".5",
                           "555 123 456", "555-1234", "1,234", "1,234,567",  "192.168.100.200",
                           "1,5",         "01.5",     "NaN",   "inf",        "0x10",
                           "1'000",       "yes",      "NA"}) {
    check({"7", text}, "string");
  }
}

TEST_CASE("fractions keep their digits") {
  check({"1.5", "2", "-0.25", "0.30000000000000004"}, "number");
  check({"1.5", "1.50", "2", "-0.0"}, "decimal");
  check({"0.10000000000000001"}, "decimal");
  check({"1.234"}, "number");
  check({"1.5e-07", "1e+300"}, "number");
  check({"1.0", "1e+300"}, "string");
  check({"1,234.50", "7"}, "decimal", {}, {"1234.50", "7"});
}

TEST_CASE("a decimal comma needs a value that proves it") {
  const Setting semicolons{.delimiter = ';'};
  check({"1,234", "2,5"}, "number", semicolons, {"1.234", "2.5"});
  check({"1.234,50", "2,5"}, "decimal", semicolons, {"1234.50", "2.5"});
  check({"1,234"}, "string", semicolons);
  check({"1.234"}, "string", semicolons);
  check({"1.234", "2,5"}, "string", semicolons);
  check({"1.5", "2,5"}, "string", semicolons);
  check({"1,234"}, "number", {.options = {.decimal_separators = ","}}, {"1.234"});
  check({"1,234"}, "unsigned", {.options = {.decimal_separators = "."}}, {"1234"});
  check({"1,234"}, "unsigned", {.options = {.thousands_separators = ","}}, {"1234"});
}

TEST_CASE("dates need one reading, and a server that has the type") {
  check({"2021-06-15T09:30:00+02:00", ""}, "datetime?");
  check({"03/04/2021", "13/04/2021"}, "datetime", {},
        {"2021-04-03T00:00:00Z", "2021-04-13T00:00:00Z"});
  check({"03/04/2021"}, "datetime", {.options = {.date_format = "mdy"}}, {"2021-03-04T00:00:00Z"});
  check({"2021-06-15"}, "string", {.server = {2, 6}});
  check({"13/04/2021", "04/13/2021"}, "string");
  for (const char* text : {"03/04/2021", "03.04.2021", "15-Jun-21", "2021-166", "1.13.2021",
                           "2021-02-30", "2021-06", "May 2021", "2021-06-15 09:30 Europe/Paris"}) {
    check({text}, "string");
  }
}

TEST_CASE("booleans, UUIDs and the null marker") {
  check({"TRUE", "false"}, "boolean", {}, {"true", "false"});
  check({"0", "1"}, "unsigned");
  check({"6ba7b810-9dad-11d1-80b4-00c04fd430c8"}, "uuid");
  check({"6BA7B810-9DAD-11D1-80B4-00C04FD430C8"}, "string");
  check({"6ba7b810-9dad-11d1-f0b4-00c04fd430c8"}, "string", {.server = {2, 6}});
  check({"1", "NA"}, "unsigned?", {.options = {.null_marker = "NA"}}, {"1", ""});
  check({"1", ""}, "string", {.options = {.null_marker = "NA"}});
}

// Each `#` is a digit, and each `*` any character that numbers and dates are made of.
constexpr auto kShapes =
    std::to_array<std::string_view>({"#",
                                     "###",
                                     "-##",
                                     "#.#",
                                     "##.##",
                                     "#.###",
                                     "-#.#",
                                     "#,#",
                                     "#,###",
                                     "#.###,##",
                                     "#,###.##",
                                     "# ###,#",
                                     "#e#",
                                     "#.#e-##",
                                     "#.#e+###",
                                     "#E+#",
                                     "###################",
                                     "-###################",
                                     "####################",
                                     "#.################",
                                     "#####################.##################",
                                     "20##-0#-1#",
                                     "20##-0#-1# 1#:3#",
                                     "0#/0#/20##",
                                     "1#/0#/20##",
                                     "0#/1#/20##",
                                     "1#.0#.20##",
                                     "",
                                     "*",
                                     "***",
                                     "#***#",
                                     "#*#*#",
                                     "true"});

std::string digits_of(const std::string& text) {
  std::string digits;
  std::ranges::copy_if(text, std::back_inserter(digits),
                       [](char c) { return c >= '0' && c <= '9'; });
  return digits;
}

// An account of "the same value" that shares nothing with the product.
bool is_the_same(const std::string& text, const std::string& printed) {
  static const std::regex exponent(R"(-?(0|[1-9]\d*)([.,]\d+[eE][+-]?|[eE][+-])\d+)");
  static const std::regex fraction(R"((-?\d[\d., ]*)[.,](\d+))");
  static const std::regex iso(R"((\d{4})[-/](\d\d)[-/](\d\d)(?: (\d\d:\d\d))?)");
  static const std::regex local(R"((\d\d)[/.](\d\d)[/.](\d{4}))");
  std::smatch parts;
  const auto midnight = [&](std::size_t month, std::size_t day) {
    return fmt::format("{}-{}-{}T00:00:00Z", parts.str(3), parts.str(month), parts.str(day));
  };
  if (text == printed) {
    return true;
  }
  if (std::regex_match(text, exponent)) {
    return std::stold(std::regex_replace(text, std::regex(","), ".")) == std::stold(printed);
  }
  if (std::regex_match(text, parts, iso)) {
    return printed == fmt::format("{}-{}-{}T{}:00Z", parts.str(1), parts.str(2), parts.str(3),
                                  parts[4].matched ? parts.str(4) : "00:00");
  }
  if (std::regex_match(text, parts, local)) {
    return printed == midnight(2, 1) || printed == midnight(1, 2);
  }
  return std::regex_match(text, parts, fraction) &&
         printed == fmt::format("{}{}.{}", text.starts_with('-') ? "-" : "",
                                digits_of(parts.str(1)), parts.str(2));
}

TEST_CASE("inference never changes or rejects a value, in whatever order they come") {
  std::mt19937 random(7);
  const auto pick = [&](const auto& choices) { return choices[random() % choices.size()]; };
  std::map<std::string, int> types;
  for (int round = 0; round < 4000; ++round) {
    const Setting setting{.delimiter = pick(std::string_view(",;")),
                          .server = pick(std::array<schema::Version, 2>{{{2, 6}, {3, 3}}})};
    const std::array shapes{pick(kShapes), pick(kShapes)};
    Texts column(1 + random() % 4);
    for (std::string& text : column) {
      for (const char place : shapes.at(random() % 4 / 3)) {
        text += place == '#'   ? pick(std::string_view("0123456789"))
                : place == '*' ? pick(std::string_view("0019.,-+eE /'"))
                               : place;
      }
    }
    const Loaded loaded = load(column, setting);
    INFO(fmt::format("{} as {}", fmt::join(column, " | "), loaded.type));
    ++types[loaded.type];
    REQUIRE(loaded.values.size() == column.size());
    for (std::size_t row = 0; row < column.size(); ++row) {
      INFO(loaded.values[row]);
      REQUIRE(is_the_same(column[row], loaded.values[row]));
    }
    std::ranges::reverse(column);
    REQUIRE(load(column, setting).type == loaded.type);
  }
  for (const char* type : {"unsigned", "integer", "number", "decimal", "datetime", "string"}) {
    INFO(type);
    CHECK(types[type] > 30);
  }
}

}  // namespace
}  // namespace ttbulk::infer
