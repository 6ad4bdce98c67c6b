#include "scan/harness.hpp"

namespace ttbulk::test {
namespace {

ROUTE_CASE("verify names missing, different and extra rows", read_routes()) {
  const Scenario scenario(route);
  expect(scenario.import("id,v\n1,a\n2,\n3,c\n4,d\n5,\"\"\n"), {.imported = 5});
  expect_report(verify(scenario, {"--exact"}), 0, {}, "equal: 5");
  expect_equal(verify(scenario, {"-q"}).out, "");

  scenario.dir.write(scenario.input, "id,v\n1,a\n2,\"\"\n9,z\n3,C\nx,y\n5,\"\"\n");
  const Strings findings{
      R"(line 3: key [2] differs: field "v" is "" in the input and null in the space)",
      "line 4: key [9] is missing",
      R"(line 5: key [3] differs: field "v" is "C" in the input and "c" in the space)",
      R"(line 6: cannot be imported: field "id" (unsigned) cannot take "x": expected a whole number)"};
  const std::string counts = "equal: 2 missing: 1 different: 2 rejected: 1 extra: 1";
  expect_report(verify(scenario), 3, findings, counts);
  expect_report(verify(scenario, {"--exact"}), 3,
                findings + Strings{"key [4] is only in the space"}, counts);
  expect_report(verify(scenario, {"--max-listed=1"}), 3,
                {findings[0], "3 more; ttbulk verify --max-listed lists them"}, counts);
  expect_equal(json_at(verify(scenario, {"--json"}).out, "/findings/1"),
               R"("line 4: key [9] is missing")");

  scenario.dir.write(scenario.input, "1,a\n3,other\n");
  expect_report(verify(scenario, {"--exclude-fields=v"}), 0, {}, "equal: 2 extra: 3");
  expect_exit(verify(scenario, {"--exclude-fields=v", "--exact"}), 3);
  expect_exit(verify(scenario, {"--exclude-fields=w"}), 2, {R"(no field "w")"});
  expect_report(ttbulk(scenario, {"verify", scenario.uri, "-", scenario.space}, "4,d\n"), 0, {},
                "equal: 1 extra: 4");
}

TEST_CASE("one changed, missing or extra row in a million is named, in flat memory") {
  const Scenario scenario(Route::box);
  load_rows(scenario, 1'000'000);
  scenario.on_masters(
      "space:replace{777777, 'value 777778'} space:delete{123456} "
      "space:insert{2000000, 'x'}");
  const Outcome outcome = verify(scenario, {"--exact"});
  expect_report(outcome, 3,
                {"line 123456: key [123456] is missing",
                 R"(line 777777: key [777777] differs: field "v" is "value 777777" in the input )"
                 R"(and "value 777778" in the space)",
                 "key [2000000] is only in the space"},
                "equal: 999998 missing: 1 different: 1 extra: 1");
  expect_memory_below(outcome, 64);

  Command cramped =
      ttbulk_command(scenario.dir, {"verify", scenario.uri, "input.csv", scenario.space});
  cramped.file_size_limit = 100'000;
  expect_exit(run(cramped), 1, {"TMPDIR"});
  scenario.on_masters("space:truncate()");
}

TEST_CASE("a repeated key is judged by --operation, even where it floods one part") {
  const Scenario scenario(Route::box);
  expect(scenario.import("1,a\n2,b\n1,c\n", {"--operation=replace"}), {.imported = 3});
  expect_report(verify(scenario, {"--operation=replace"}), 0, {}, "equal: 2 repeated: 1");
  expect_report(verify(scenario), 3,
                {R"(line 1: key [1] differs: field "v" is "a" in the input and "c" in the space)"},
                "equal: 1 different: 1 repeated: 1");

  for (int copy = 0; copy < 100; ++copy) {
    scenario.dir.append(scenario.input, "1," + std::string(100'000, 'x') + "\n");
  }
  scenario.dir.append(scenario.input, "1,c\n");
  expect_report(verify(scenario, {"--operation=replace"}), 0, {}, "equal: 2 repeated: 102");
}

TEST_CASE("keys that the index takes for one are one key") {
  const Scenario names(Route::box_no_eval,
                       {.fields = "name:string v:unsigned",
                        .lua = "space.index.pk:alter{parts = {{1, 'string', collation = "
                               "'unicode_ci'}}}"});
  expect(names.import("ann,1\nBob,2\nANN,3\n", {"--on-exist=skip"}), {.imported = 2, .skipped = 1});
  expect_report(verify(names, {"--exact"}), 0, {}, "equal: 2 repeated: 1");
  expect_equal(sum_of(names, {"--file", names.input}), sum_of(names));
  names.dir.write(names.input, "ann,1\nBOB,2\ncy,3\n");
  expect_report(
      verify(names, {"--exact"}), 3,
      {R"(line 2: key ["Bob"] differs: field "name" is "BOB" in the input and "Bob" in the space)",
       R"(line 3: key ["cy"] is missing)"},
      "equal: 1 missing: 1 different: 1");

  const Scenario prices(Route::box, {.fields = "price:decimal v:string"});
  expect(prices.import("1.5,a\n1.50,b\n", {"--operation=replace", "--verify"}), {.imported = 2});
  expect_report(verify(prices, {"--operation=replace", "--exact"}), 0, {}, "equal: 1 repeated: 1");
}

ROUTE_CASE("rows whose keys a sequence gives are matched by their other fields",
           routes({Route::box, Route::box_no_eval})) {
  const Scenario scenario(route, {.sequence = true});
  expect(scenario.import(",a\n,a\n100,k\n,b\n", {"--verify"}), {.imported = 4});
  expect_report(verify(scenario, {"--exact"}), 0, {}, "equal: 4");
  expect_exit(checksum(scenario, {"--file", scenario.input}), 1,
              {R"(field "id" is left to the server on line 1)", "--exclude-fields"});
  expect_equal(sum_of(scenario, {"--file", scenario.input, "--exclude-fields=id"}),
               sum_of(scenario, {"--exclude-fields=id"}));

  scenario.on_masters(
      "space:delete(space:pairs():grep(function(row) return row.v == 'a' end):head().id)");
  expect_report(verify(scenario), 3, {R"(line 1: row [null,"a"] is missing)"},
                "equal: 3 missing: 1");
}

TEST_CASE("generated values are not compared") {
  const Scenario scenario(Route::box, {.fields = "id:uuid v:string"});
  expect(scenario.import("v\na\nb\n", {"--set", "id=@uuid", "--verify"}), {.imported = 2});
  expect_report(verify(scenario, {"--set", "id=@uuid", "--exact"}), 0, {}, "equal: 2");
  expect_exit(checksum(scenario, {"--file", scenario.input, "--set", "id=@uuid"}), 1,
              {R"(field "id" is generated)"});
}

ROUTE_CASE("import --verify checks the rows that it stored", read_routes()) {
  Scenario scenario(route);
  scenario.input = "-";
  const Result clean = scenario.run({"--verify", "--on-error=skip"}, "1,a\nx,b\n1,c\n2,d\n");
  expect(clean, {.exit = 3, .imported = 2, .errors = 2});
  expect_equal(json_at(clean.out, "/verify"),
               R"({"different":0,"equal":2,"extra":0,"findings":[],"missing":0,"rejected":0,)"
               R"("repeated":0})");

  scenario.on_masters(
      "space:before_replace(function(_, new) return new[1] == 4 and new:update{{'=', 2, 'z'}} "
      "or new end)");
  const Outcome changed =
      ttbulk(scenario, {"import", scenario.uri, "-", scenario.space, "--verify"}, "3,c\n4,d\n");
  expect_exit(changed, 3,
              {R"(line 2: key [4] differs: field "v" is "d" in the input and "z" in the space)"});
}

TEST_CASE("a user who may not read is told so, before anything is written") {
  Scenario scenario(Route::box);
  scenario.uri = scenario.deployment.uri(User::writer);
  expect(scenario.import("1,a\n", {"--verify"}), {.exit = 1, .says = {"may read the space"}});
  CHECK(scenario.count() == 0);
  expect_exit(verify(scenario), 1, {"Read access"});
  expect_exit(export_to(scenario, "out.csv"), 1, {"Read access"});
  CHECK_FALSE(scenario.dir.has("out.csv"));
}

ROUTE_CASE("a checksum depends on the rows alone", read_routes()) {
  const Scenario scenario(route);
  expect_equal(sum_of(scenario), "0000000000000000 0");
  expect(scenario.import("2,\n1,a\n"), {.imported = 2});
  // The worked example of docs/verify.md.
  expect_equal(sum_of(scenario), "c0040b150f974bc9 2");

  const auto sum_of_file = [&](std::string_view csv, const Strings& flags = {}) {
    scenario.dir.write("other.csv", csv);
    return sum_of(scenario, Strings{"--file", "other.csv"} + flags);
  };
  CHECK(sum_of_file("1,a\n2,\n1,b\n") == sum_of(scenario));
  CHECK(sum_of_file("1,b\n2,\n1,a\n", {"--operation=replace"}) == sum_of(scenario));
  CHECK(sum_of_file("1,a\n2,\"\"\n") != sum_of(scenario));
  CHECK(sum_of_file("2,a\n1,\n") != sum_of(scenario));
  CHECK(sum_of_file("1,a\n2,a\n", {"--exclude-fields=id"}) !=
        sum_of_file("1,b\n2,b\n", {"--exclude-fields=1"}));
  scenario.dir.write("bad.csv", "1,a\n2,\nx,y\n");
  expect_exit(checksum(scenario, {"--file=bad.csv"}), 3,
              {"line 3", "leaves out 1 rejected row", sum_of(scenario)});
}

ROUTE_CASE("checksum takes several spaces, or a pattern", read_routes()) {
  const std::string stem = fmt::format("sum{}_", static_cast<int>(route));
  const Scenario second(route, {.name = stem + "b"});
  const Scenario first(route, {.fields = "id:unsigned w:string", .name = stem + "a"});
  expect(first.import("1,a\n"), {.imported = 1});
  const std::string lines = fmt::format("{0}a {1}\n{0}b 0000000000000000 0\n", stem, sum_of(first));
  expect_equal(checksum(first, {second.space}).out, lines);
  expect_equal(ttbulk(first, {"checksum", first.uri, "--spaces", "^" + stem}).out, lines);
  expect_exit(checksum(first, {second.space, "--exclude-fields=w"}), 0);
  expect_exit(checksum(first, {"--limit=1"}), 2, {"--limit describes an input"});
  expect_exit(checksum(first, {"--exclude-fields=typo"}), 2, {R"(no field "typo")"});
  expect_exit(ttbulk(first, {"checksum", first.uri, "--spaces=^none$"}), 1, {"matches no space"});
  expect_exit(ttbulk(first, {"checksum", first.uri, "--spaces=("}), 2, {"no regular expression"});
  expect_exit(ttbulk(first, {"checksum", first.uri, "absent"}), 1, {"absent"});
  expect_exit(ttbulk(first, {"checksum", first.uri}), 2, {"see ttbulk checksum --help"});
}

}  // namespace
}  // namespace ttbulk::test
