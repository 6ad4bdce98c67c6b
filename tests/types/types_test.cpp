// What a real server holds after each type is imported.
#include <fmt/core.h>

#include <set>

#include "expect.hpp"

namespace ttbulk::test {
namespace {

const std::string skip = "--on-error=skip";

struct Case {
  std::string type;
  // The first server that has it.
  std::pair<int, int> since;
  // Each cell, and how the server shows it or "" if it is rejected.
  std::vector<std::pair<std::string, std::string>> cells;
  Strings flags;
};

std::vector<Case> cases() {
  const std::string uuid = "f6423bdf-b49e-4913-b361-0740c9702e4b";
  const std::string nines(38, '9');
  const std::string deep = std::string(100, '[') + std::string(100, ']');
  return {
      {"unsigned",
       {1, 10},
       {{"9007199254740993", "9007199254740993"},
        {"18446744073709551615", "18446744073709551615"},
        {"18446744073709551616", ""}}},
      {"integer", {1, 10}, {{"3", "3"}, {"3.6", ""}, {"-1`000`000", "-1000000"}, {"1 2", ""}}},
      {"number",
       {2, 3},
       {{"-2.7e+20", "-2.7e+20"},
        {"0.1", "0.1"},
        {"1.00000000000000000001", "1.00000000000000000001"}}},
      {"double", {2, 3}, {{"4", "4"}, {"4.0", "4"}, {"0", "0"}, {"1e999", ""}}},
      {"decimal",
       {2, 3},
       {{"1." + std::string(80, '0') + "7", ""}, {"2.50", "2.50"}, {nines, nines}}},
      {"boolean", {1, 10}, {{"Yes", "true"}, {"0", "false"}, {"maybe", ""}}},
      {"string",
       {1, 10},
       {{" x ", R"(" x ")"},
        {R"("")", R"("")"},
        {R"("""")", R"("\"")"},
        {"", "null"},
        {"\xff", ""}}},
      {"scalar", {1, 10}, {{"007", R"("007")"}}},
      {"any", {1, 10}, {{"007", "7"}}, {"--fields=v:integer"}},
      {"varbinary", {2, 2}, {{"YWJj", R"("abc")"}, {"*", ""}}, {"--fields=v::base64"}},
      {"uuid", {2, 4}, {{uuid, '"' + uuid + '"'}, {"f6423bdf", ""}}},
      {"array",
       {1, 10},
       {{R"("[1,""a"",{""b"":null}]")", R"([1,"a",{"b":null}])"},
        {deep, deep},
        {"[" + deep + "]", ""}}},
      {"array", {1, 10}, {{"1|2", "[1,2]"}, {"1|x", ""}}, {"--fields=v:array:|>unsigned"}},
      {"map", {1, 10}, {{R"("{""a"":[]}")", R"({"a":[]})"}, {"{}", "{}"}, {"{a}", ""}}},
      {"string",
       {1, 10},
       {{"31.12.2021 23:00", R"("2021-12-31T23:00:00+03:00")"}, {"31.02.2021", ""}},
       {"--fields=v:date", "--timezone=Europe/Moscow"}},
      {"integer", {1, 10}, {{"1970-01-01T00:00:01.5Z", "1500"}}, {"--fields=v:date:>ms"}},
      {"datetime",
       {2, 10},
       {{"2023-11-15T01:13:20.123456789+03:00", R"("2023-11-15T01:13:20.123456789+0300")"},
        {"5 Jan 2021", R"("2021-01-05T00:00:00Z")"},
        {"0001-01-01 00:00-12:00", R"("0001-01-01T00:00:00-1200")"},
        {"2021-06-15T09:30:00Zjunk", ""}}},
      {"datetime", {2, 10}, {{"-1", R"("1969-12-31T23:59:59.999Z")"}}, {"--date-format=ms"}},
      {"interval",
       {2, 10},
       {{"P1Y2M-3D", R"("+1 years, 2 months, -3 days")"},
        {"04:05:06", R"("+4 hours, 5 minutes, 6 seconds")"},
        {"soon", ""}}},
      {"int8", {3, 1}, {{"-128", "-128"}, {"128", ""}}},
      {"uint16", {3, 1}, {{"65535", "65535"}, {"-1", ""}}},
      {"int64",
       {3, 1},
       {{"-9223372036854775808", "-9223372036854775808"}, {"9223372036854775808", ""}}},
      {"float32", {3, 1}, {{"1", "1"}, {"1.5", "1.5"}, {"16777217", ""}}},
      {"float64", {3, 1}, {{"1", "1"}, {"0.1", "0.1"}}},
  };
}

bool server_has(Route route, std::pair<int, int> version, const std::string& what) {
  const bool has =
      shared_deployment(route).master().version_at_least(version.first, version.second);
  static std::set<std::string> told;
  if (!has && told.insert(what).second) {
    fmt::print("Skipped: {} needs Tarantool {}.{}\n", what, version.first, version.second);
  }
  return has;
}

ROUTE_CASE("each type is stored exactly, or its row is rejected",
           routes({Route::box, Route::box_no_eval, Route::direct})) {
  for (const Case& test : cases()) {
    if (!server_has(route, test.since, test.type)) {
      continue;
    }
    std::string csv = "id,v\n";
    Strings stored;
    std::vector<long> rejected;
    long line = 1;
    for (const auto& [cell, shown] : test.cells) {
      csv += fmt::format("{},{}\n", ++line, cell);
      if (shown.empty()) {
        rejected.push_back(line);
      } else {
        stored.push_back(fmt::format("[{},{}]", line, shown));
      }
    }
    INFO(test.type << ": " << csv);
    const Scenario scenario(route, {.fields = "id:unsigned v:" + test.type + "?"});
    Strings flags = test.flags;
    flags.push_back(skip);
    expect(scenario.import(csv, flags), {.exit = rejected.empty() ? 0 : 3,
                                         .imported = std::ssize(stored),
                                         .errors = std::ssize(rejected)});
    expect_equal(scenario.rows(), stored);
    expect_equal(scenario.logged_lines(), rejected);
  }
}

TEST_CASE("a null takes the field's default") {
  if (server_has(Route::box, {3, 0}, "a field's default")) {
    const Scenario scenario(
        Route::box,
        {.lua = "space:format({{'id', 'unsigned'}, {'v', 'string', default = 'none'}})"});
    expect(scenario.import("1,\n2,b\n"), {.imported = 2});
    expect(scenario.import("id\n3\n"), {.imported = 1});
    expect_equal(scenario.rows(), {R"([1,"none"])", R"([2,"b"])", R"([3,"none"])"});
  }
}

TEST_CASE("the last line of a long file settles how its column is read") {
  std::string csv = "id;v\n";
  constexpr long rows = 20'000;
  for (long id = 1; id < rows; ++id) {
    csv += fmt::format("{};1.234\n", id);
  }
  const Scenario scenario(Route::box, {.fields = "id:unsigned v:number"});
  expect(scenario.import(csv), {.exit = 1, .errors = 1, .says = {"ambiguous", "--dec-sep"}});
  expect(scenario.import(csv + "0;2,5\n"), {.imported = rows});
  CHECK(scenario.deployment.sum(fmt::format(
            "return box.space['{}']:pairs():filter(function(t) return t.v == 1234 end):length()",
            scenario.space)) == rows - 1);
}

TEST_CASE("generated values stay the same when a job is resumed") {
  const Scenario scenario(
      Route::box, {.fields = "line:unsigned v:unsigned tag:string at:unsigned file:string"});
  const Strings flags = {"--set",   "line=@line", "--set",      "tag=@uuid",  "--set",
                         "at=@now", "--set",      "file=@file", "--progress", "--operation=replace",
                         skip};
  expect(scenario.import("7\nx\n", flags), {.exit = 3, .imported = 1, .errors = 1});
  const std::string unfinished = scenario.dir.read("progress.json");

  expect(scenario.import("7\n8\n", flags), {.imported = 1, .ignored = 1});
  const Strings once = scenario.rows();
  scenario.dir.write("progress.json", unfinished);
  expect(scenario.run(flags), {.imported = 1, .ignored = 1});
  expect_equal(scenario.rows(), once);

  // Both rows have the first run's time, and a UUID of their own.
  const std::string after_uuid = once.at(0).substr(once.at(0).find("\","));
  expect_within(once.at(1), {"[2,8,", after_uuid, "input.csv"});
  CHECK(once.at(0).substr(6, 36) != once.at(1).substr(6, 36));
}

ROUTE_CASE("the transform example loads its price list", routes({Route::box, Route::crud})) {
  const std::string example = TTBULK_SOURCE_DIR "/examples/transform";
  const Scenario scenario(route,
                          {.fields = "id:unsigned name:string price:decimal in_stock:boolean"});
  const Result result = scenario.import(read_file(example + ".csv") + "105,a,b,$1,1,active\n",
                                        {"--header", "--transform", example + ".lua", skip});
  expect(result,
         {.exit = 3, .imported = 3, .errors = 1, .skipped = 1, .says = {"discontinued: 1"}});
  expect_equal(scenario.rows(), {R"([101,"Northlight Floor lamp",79.00,true])",
                                 R"([102,"Northlight Wall lamp",34.50,false])",
                                 R"([104,"Oakline Stool",45.90,true])"});
  expect_within(scenario.dir.read("import.log"), {"must look like ART-123"});
}

TEST_CASE("a script parses the lines of a custom format") {
  const Scenario scenario;
  scenario.dir.write("parse.lua", "function parse(line) return {line:match('^#(%d+) (.*)')} end");
  expect(scenario.import("#1 \"a,b\r\n#2 c;d\n", {"--transform=parse.lua"}), {.imported = 2});
  expect_equal(scenario.rows(), {R"([1,"\"a,b"])", R"([2,"c;d"])"});
}

}  // namespace
}  // namespace ttbulk::test
