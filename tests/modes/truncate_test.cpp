// --truncate, and what --progress means for it.
#include "expect.hpp"
#include "support/modes.hpp"

namespace ttbulk::test {
namespace {

const Edition old_rows(1, 20, "old");
const Edition new_rows(11, 40, "new");

std::vector<Route> truncating_routes() {
  return routes({Route::box, Route::box_no_eval, Route::crud, Route::direct});
}

// Stores a row that no input has, and that only another truncation would remove.
void add_foreign_row(const Scenario& scenario) {
  const TempDir elsewhere;
  const Result result(
      run(ttbulk_command(elsewhere, {"import", scenario.uri, "-", scenario.space, "--json"}),
          "999,x\n"));
  expect(result, {.imported = 1});
}

ROUTE_CASE("--truncate leaves the rows of the input alone in the space", truncating_routes()) {
  const Scenario scenario(route, {.engine = GENERATE("memtx", "vinyl")});
  expect(scenario.import(old_rows.csv, {"--truncate"}), {.imported = 20});
  expect(scenario.import(new_rows.csv, {"--truncate", "--verify"}), {.imported = 30});
  expect_equal(scenario.rows(), new_rows.stored);
}

ROUTE_CASE("a bad input never costs the old rows", truncating_routes()) {
  const Scenario scenario(route);
  scenario.import(old_rows.csv);

  expect(scenario.import(new_rows.csv + "x,bad\n41,good\n", {"--truncate"}),
         {.exit = 1, .errors = 1, .says = {"line 32", "unchanged"}});
  expect_equal(scenario.dir.read("error.csv"), "id,v\nx,bad\n");
  expect(scenario.import(new_rows.csv + "12,again\n", {"--truncate"}),
         {.exit = 1, .errors = 1, .says = {"line 32", "duplicate"}});
  expect(scenario.import(new_rows.csv + "41,\"cut", {"--truncate"}), {.exit = 1, .errors = 1});
  expect(scenario.import(new_rows.csv + "x,1\ny,2\n", {"--truncate", "--max-errors=1"}),
         {.exit = 1, .errors = 2});
  expect(scenario.import("\x1f\x8b\x08", {"--truncate", "--on-error=skip"}), {.exit = 1});
  expect_equal(scenario.rows(), old_rows.stored);

  expect(scenario.import(new_rows.csv + "x,1\n", {"--truncate", "--max-errors=1"}),
         {.exit = 3, .imported = 30, .errors = 1});
  expect_equal(scenario.rows(), new_rows.stored);
}

TEST_CASE("no error budget covers a file that is cut inside a row") {
  const Strings flags =
      GENERATE(Strings{"--truncate"}, Strings{"--truncate", "--atomic"},
               Strings{"--create", "--drop"}, Strings{"--create", "--drop", "--atomic"}) +
      Strings{"--max-errors=10"};
  CAPTURE(flags);
  Scenario scenario;
  scenario.import(old_rows.csv);
  const std::string outcome =
      flags[flags.size() - 2] == "--atomic" ? "nothing was committed" : "unchanged";
  for (const std::string tail : {"4", "41,\"cu"}) {
    expect(scenario.import(new_rows.csv + tail, flags),
           {.exit = 1, .errors = any, .says = {"cut short", "line 32", outcome}});
    expect_equal(scenario.rows(), old_rows.stored);
  }
  expect(scenario.import(new_rows.csv + "4\n41,whole", flags),
         {.exit = 3, .imported = 31, .errors = 1});
  scenario.input = "input.json";
  expect(scenario.import("[[1, \"a\"],\n[2]]", flags + Strings{"--fields=id,v"}),
         {.exit = 3, .imported = 1, .errors = 1});
}

TEST_CASE("what is assumed of an input is said once, though it is read twice") {
  const Scenario scenario;
  for (const std::string_view input : {"id;v\n1;a\n", "id;v\n1;a\n", "id;v\n2;b\n"}) {
    const std::string said = scenario.import(input, {"--truncate", "--progress"}).err;
    CHECK(said.contains("as the delimiter"));
    CHECK(said.find("as the delimiter") == said.rfind("as the delimiter"));
  }
}

TEST_CASE("a refresh with rejects leaves no progress files behind") {
  const Strings flags = GENERATE(Strings{"--truncate"}, Strings{"--truncate", "--atomic"}) +
                        Strings{"--on-error=skip"};
  const Scenario scenario;
  scenario.import("id,v\nx,bad\n");
  for (int night = 0; night < 2; ++night) {
    const Result result = scenario.import(old_rows.csv + "x,bad\n", flags);
    expect(result, {.exit = 3, .imported = 20, .errors = 1});
    CHECK(!result.err.contains("set aside"));
  }
}

TEST_CASE("an input with no rows empties a space only if that is allowed") {
  const Strings flags = GENERATE(Strings{"--truncate"}, Strings{"--truncate", "--atomic"});
  const Scenario scenario;
  scenario.import(old_rows.csv);
  for (const std::string_view input : {"", "id,v\n", "id,v\nx,bad\n"}) {
    expect(scenario.import(input, flags + Strings{"--on-error=skip"}),
           {.exit = 1, .errors = any, .says = {"--allow-empty"}});
    expect_equal(scenario.rows(), old_rows.stored);
  }
  expect(scenario.import("id,v\n", flags + Strings{"--allow-empty"}), {});
  CHECK(scenario.count() == 0);
}

TEST_CASE("a pipe is read to its end before the space is emptied") {
  Scenario scenario;
  scenario.import(old_rows.csv);
  scenario.input = "-";
  expect(scenario.run({"--truncate"}, new_rows.csv + "x,bad\n"), {.exit = 1, .errors = 1});
  expect_equal(scenario.rows(), old_rows.stored);
  expect(scenario.run({"--truncate", "--progress"}, new_rows.csv), {.imported = 30});
  expect(scenario.run({"--truncate", "--progress"}, new_rows.csv), {.ignored = 30});
  expect(scenario.run({"--truncate", "--progress"}, old_rows.csv), {.imported = 20});
  expect_equal(scenario.rows(), old_rows.stored);
}

ROUTE_CASE("cron may always pass --progress", eval_routes()) {
  const Strings flags =
      GENERATE(Strings{"--truncate"}, Strings{"--truncate", "--atomic"},
               Strings{"--create", "--drop"}, Strings{"--create", "--drop", "--atomic"}) +
      Strings{"--progress"};
  CAPTURE(flags);
  const Scenario scenario(route);
  expect(scenario.import(old_rows.csv, flags), {.imported = 20});
  CHECK(scenario.progress("version") == "2");
  add_foreign_row(scenario);
  expect(scenario.run(flags), {.ignored = 20});
  CHECK(scenario.count() == 21);

  expect(scenario.import(old_rows.csv + "21,old\n", flags), {.imported = 21});
  CHECK(scenario.count() == 21);
  expect(scenario.import(new_rows.csv, flags), {.imported = 30});
  CHECK(scenario.count() == 30);
}

TEST_CASE("a refresh loads again once its script or a flag for values has changed") {
  const Strings flags = GENERATE(Strings{"--truncate"}, Strings{"--truncate", "--atomic"}) +
                        Strings{"--progress", "--transform=s.lua"};
  const Scenario scenario;
  scenario.dir.write("s.lua", "function transform(row) row.v = row.v:upper() return row end");
  expect(scenario.import("id,v\n1,a\n", flags), {.imported = 1});
  expect(scenario.run(flags), {.ignored = 1});
  CHECK(scenario.rows() == Strings{R"([1,"A"])"});

  scenario.dir.write("s.lua", "function transform(row) row.v = row.v .. '!' return row end");
  expect(scenario.run(flags), {.imported = 1});
  CHECK(scenario.rows() == Strings{R"([1,"a!"])"});
  expect(scenario.run(flags + Strings{"--null=NA"}), {.imported = 1});
  expect(scenario.run(flags + Strings{"--null=NA"}), {.ignored = 1});
}

ROUTE_CASE("a space that was emptied since its refresh is filled again", truncating_routes()) {
  const bool has_eval = route == Route::box || route == Route::direct;
  const Strings flags = GENERATE(Strings{"--truncate"}, Strings{"--create", "--drop", "--atomic"}) +
                        Strings{"--progress"};
  if (!has_eval && flags.front() == "--create") {
    return;
  }
  const Scenario scenario(route);
  expect(scenario.import(old_rows.csv, flags), {.imported = 20});
  expect(scenario.run(flags), {.ignored = 20});
  scenario.on_masters("space:truncate()");
  expect(scenario.run(flags), {.imported = 20});
  CHECK(scenario.count() == 20);
}

TEST_CASE("mended lines are added without emptying the space again") {
  const Strings flags = GENERATE(Strings{"--truncate"}, Strings{"--truncate", "--atomic"}) +
                        Strings{"--progress", "--on-error=skip"};
  const Scenario scenario;
  expect(scenario.import("id,v\n1,a\nx,b\n3,c\n", flags), {.exit = 3, .imported = 2, .errors = 1});
  add_foreign_row(scenario);
  expect(scenario.import("id,v\n1,a\n2,b\n3,c\n", flags), {.imported = 1, .ignored = 2});
  CHECK(scenario.rows() == Strings{R"([1,"a"])", R"([2,"b"])", R"([3,"c"])", R"([999,"x"])"});
}

TEST_CASE("the progress of a plain import does not stand in for a truncation") {
  const Scenario scenario;
  scenario.import(old_rows.csv);
  CHECK(scenario.progress("version") == "1");
  add_foreign_row(scenario);
  expect(scenario.run({"--truncate", "--progress"}), {.imported = 20});
  expect_equal(scenario.rows(), old_rows.stored);
}

TEST_CASE("a file that changes during its check empties nothing") {
  const Strings flags = GENERATE(Strings{"--truncate"}, Strings{"--truncate", "--atomic"});
  const Scenario scenario;
  scenario.import(old_rows.csv);
  scenario.dir.write("grow.lua", R"(
    return {transform = function(row)
      if tonumber(row.id) == 40 then
        local file = io.open('input.csv', 'a'); file:write('\n'); file:close()
      end
      return row
    end})");
  expect(scenario.import(new_rows.csv, flags + Strings{"--transform=grow.lua"}),
         {.exit = 1, .says = {"changed while it was read"}});
  expect_equal(scenario.rows(), old_rows.stored);
}

TEST_CASE("a dry run changes nothing in any mode") {
  const Strings flags = GENERATE(Strings{"--truncate"}, Strings{"--truncate", "--atomic"},
                                 Strings{"--create", "--drop"});
  const Scenario scenario;
  scenario.import(old_rows.csv);
  scenario.dir.write(scenario.input, new_rows.csv);
  expect(Result(run(scenario.command(flags + Strings{"--dry-run"}))), {.imported = 30});
  expect_equal(scenario.rows(), old_rows.stored);
}

TEST_CASE("flags of the modes that contradict each other are usage errors") {
  const Scenario scenario;
  const auto refused = [&](const Strings& flags, const std::string& says) {
    expect(scenario.import(old_rows.csv, flags), {.exit = 2, .says = {says}});
  };
  for (const std::string flag : {"--create", "--truncate", "--atomic"}) {
    refused({flag, "--part=1/2"}, "--part does not go");
  }
  refused({"--drop"}, "--drop goes with --create");
  refused({"--key=id"}, "go with --create");
  refused({"--schema-only"}, "goes with --create");
  refused({"--create", "--schema-only", "--atomic"}, "loads no rows");
  refused({"--allow-empty"}, "goes with --truncate");
  CHECK(scenario.count() == 0);
}

}  // namespace
}  // namespace ttbulk::test
