// Which rows are stored and which rejected, on every route.
#include <fmt/core.h>

#include "expect.hpp"
#include "support/dataset.hpp"

namespace ttbulk::test {
namespace {

const std::string skip = "--on-error=skip";

struct Case {
  std::string name;
  std::string csv;
  Strings flags;
  Expected expected;
  Strings stored;
  std::vector<long> rejected;
  SpaceSpec space;
};

const SpaceSpec renamed_index{.lua = "space.index.pk:rename('it is \"unique\"')"};
const SpaceSpec unique_values{.lua = "space:create_index('v', {parts = {'v'}})"};

std::vector<Case> cases() {
  const std::string repeats = "1,a\n2,b\n1,c\n3,d\n3,d\n";
  const Strings first_wins{R"([1,"a"])", R"([2,"b"])", R"([3,"d"])"};
  const Strings last_wins{R"([1,"c"])", R"([2,"b"])", R"([3,"d"])"};
  const Strings two{R"([1,"a"])", R"([2,"b"])"};
  std::vector<Case> all{
      {"a clean file", "1,a\n2,b\n", {}, {.imported = 2}, two},
      {"an empty file", "", {}, {}, {}},
      {"a header alone", "id,v\n", {"--header"}, {}, {}},
      {"a header without the flag", "v,id\na,1\nb,2\n", {}, {.imported = 2}, two},
      {"--no-header",
       "id,v\n1,a\n2,b\n",
       {"--no-header", skip},
       {.exit = 3, .imported = 2, .errors = 1},
       two,
       {1}},
      {"--match=header drops and names other columns",
       "colour,v,id\nred,a,1\nblue,b,2\n",
       {"--header", "--match=header"},
       {.imported = 2, .says = {"colour"}},
       two},
      {"--match=position",
       "v,id\n1,a\n2,b\n",
       {"--header", "--match=position"},
       {.imported = 2},
       two},
      {"--match pairs",
       "text,key\na,1\nb,2\n",
       {"--header", "--match=id=key;v=1"},
       {.imported = 2},
       two},
      {"a required field that nothing fills",
       "v\na\n",
       {"--header", "--match=header"},
       {.exit = 1, .says = {"id"}},
       {}},
      {"--delimiter and --quote",
       "1\t'a'\n2\tb\n",
       {"--delimiter=tab", "--quote='"},
       {.imported = 2},
       two},
      {"--null",
       "1,\n2,NIL\n3,\"NIL\"\n",
       {"--null=NIL"},
       {.imported = 3},
       {R"([1,""])", "[2,null]", R"([3,"NIL"])"}},
      {"--dec-sep and --th-sep",
       "1;1.234,50\n",
       {"--delimiter=;", "--dec-sep=,", "--th-sep=."},
       {.imported = 1},
       {"[1,1234.50]"},
       {},
       {.fields = "id:unsigned v:decimal"}},
      {"another number of fields",
       "1,a\n3\n2,b\n",
       {skip},
       {.exit = 3, .imported = 2, .errors = 1},
       two,
       {2}},
      {"stop sends nothing after a row that does not convert",
       "1,a\n2,b\nx,c\n4,d\n",
       {},
       {.exit = 1, .imported = 2, .errors = 1},
       two,
       {3}},
      {"positions are physical lines",
       "id,v\n1,\"a\nb\"\n\n1,c\nx,d\n",
       {skip},
       {.exit = 3, .imported = 1, .errors = 2},
       {R"([1,"a\nb"])"},
       {5, 6}},
      {"duplicates in one batch",
       repeats,
       {skip},
       {.exit = 3, .imported = 3, .errors = 2},
       first_wins,
       {3, 5}},
      {"--operation=replace", repeats, {"--operation=replace"}, {.imported = 5}, last_wins},
      {"--on-exist=skip",
       repeats,
       {"--on-exist=skip"},
       {.imported = 3, .skipped = 2},
       first_wins,
       {},
       renamed_index},
      {"--on-exist=replace",
       repeats,
       {"--on-exist=replace"},
       {.imported = 5},
       last_wins,
       {},
       renamed_index},
      {"--on-exist=stop outranks skip",
       "x,z\n1,a\n2,b\n1,c\n4,d\n",
       {"--on-exist=stop", skip, "--batch-size=1"},
       {.exit = 1, .imported = 2, .errors = 2},
       two,
       {1, 4}},
      {"--on-exist=skip leaves other errors alone",
       "1,a\n1,c\nx,d\n2,b\n",
       {"--on-exist=skip", skip},
       {.exit = 3, .imported = 2, .errors = 1, .skipped = 1},
       two,
       {3}},
      // Keys 1 and 2 share a replica set, and an index is unique within one only.
      {"a duplicate in a secondary index",
       "1,a\n2,a\n2,b\n",
       {skip},
       {.exit = 3, .imported = 2, .errors = 1},
       two,
       {2},
       unique_values},
      {"a trigger's refusal",
       "1,a\n3,veto\n2,b\n",
       {skip},
       {.exit = 3, .imported = 2, .errors = 1},
       two,
       {2},
       {.lua = "space:on_replace(function(_, new) if new.v == 'veto' then "
               "box.error(box.error.FIELD_TYPE, 'v', 'polite', 'rude') end end)"}},
      {"an oversized tuple",
       "1,a\n3," + std::string(2 << 20, 'x') + "\n2,b\n",
       {skip},
       {.exit = 3, .imported = 2, .errors = 1},
       two,
       {2}},
      {"text that looks like code",
       "1,]========]\n2,');os.exit()--\n",
       {},
       {.imported = 2},
       {R"([1,"]========]"])", R"([2,"');os.exit()--"])"},
       {},
       {.name = "a'b"}},
      {"big integers",
       "1,9007199254740993\n2,18446744073709551615\n3,18446744073709551616\n",
       {skip},
       {.exit = 3, .imported = 2, .errors = 1},
       {"[1,9007199254740993]", "[2,18446744073709551615]"},
       {3},
       {.fields = "id:unsigned v:unsigned"}},
      {"duplicates whose values Lua prints otherwise",
       "1,1.50,1e300\n1,1.50,1e300\n2,-0.1,9007199254740993\n2,3,4\n",
       {skip},
       {.exit = 3, .imported = 2, .errors = 2},
       {"[1,1.50,1e+300]", "[2,-0.1,9007199254740993]"},
       {2, 4},
       {.fields = "id:unsigned d:decimal n:number"}},
      {"a composite key",
       "a,1\na,2\nb,1\na,1\n",
       {skip},
       {.exit = 3, .imported = 3, .errors = 1},
       {R"(["a",1])", R"(["a",2])", R"(["b",1])"},
       {4},
       {.fields = "k:string n:unsigned", .key = "k n"}},
  };
  for (const char* size : {"1", "2", "1000"}) {
    all.push_back({fmt::format("rejects at batch size {}", size),
                   "1,a\n1,a\n2,b\n2,b\n3,d\n3,d\n",
                   {skip, "--batch-size", size},
                   {.exit = 3, .imported = 3, .errors = 3},
                   first_wins,
                   {2, 4, 6}});
  }
  return all;
}

ROUTE_CASE("small files", routes()) {
  for (const Case& test : cases()) {
    INFO(test.name);
    const Scenario scenario(route, test.space);
    expect(scenario.import(test.csv, test.flags), test.expected);
    expect_equal(scenario.rows(), test.stored);
    expect_equal(scenario.logged_lines(), test.rejected);
    scenario.on_masters("space:drop()");
  }
}

void check_dataset(const Scenario& scenario, const Dataset& data, const Strings& flags) {
  expect(scenario.import(data.csv, flags + Strings{skip}),
         {.exit = data.exit, .imported = data.imported, .errors = data.errors});
  expect_equal(scenario.rows(), data.stored);
  expect_equal(scenario.dir.read("success.csv"), data.success_file);
  expect_equal(scenario.dir.read("error.csv"), data.error_file);
  expect_equal(scenario.logged_lines(), data.rejected_lines);
  CHECK(scenario.deployment.bucket_references() == 0);
}

ROUTE_CASE("the result does not depend on threads or batch size", routes()) {
  const Dataset data({.rows = 30000, .bad_every = 300, .repeat_every = 300});
  for (const Strings& flags : {Strings{"--threads=1"}, Strings{"--threads=4", "--batch-size=37"}}) {
    INFO(flags[0]);
    check_dataset(Scenario(route), data, flags);
  }
}

ROUTE_CASE("for one key the first row wins under insert, and the last under replace", routes()) {
  for (const char* engine : {"memtx", "vinyl"}) {
    for (const bool replace : {false, true}) {
      INFO(engine << (replace ? ", replace" : ", insert"));
      // A unique secondary index makes vinyl read, and so yield, in every write.
      check_dataset(Scenario(route, {.engine = engine, .lua = unique_values.lua}),
                    Dataset({.rows = 4000, .repeat_every = 3, .replace = replace}),
                    {"--batch-size=50", replace ? "--operation=replace" : "--operation=insert"});
    }
  }
}

ROUTE_CASE("after a server's rejection under stop, every row up to lastPosition is settled",
           routes()) {
  const Scenario scenario(route);
  const Dataset data({.rows = 50000});
  const Strings lines = lines_of(data.csv);
  const std::string key = lines[9].substr(0, lines[9].find(','));
  expect(scenario.import(key + ",taken\n"), {.imported = 1});

  const Result stopped = scenario.import(data.csv);
  expect(stopped, {.exit = 1, .imported = any, .errors = 1});
  const long last = std::stol(scenario.progress("lastPosition"));
  CHECK(last < 2000);  // The window starts small.
  CHECK(stopped.summary.imported == last - 1);
  CHECK(scenario.count() == last);
  expect_equal(scenario.progress("retryPositions"), "[10]");

  scenario.on_masters("space:delete(" + key + ")");
  expect(scenario.run({"--progress"}), {.imported = 50001 - last, .ignored = last - 1});
  expect_equal(scenario.rows(), data.stored);
}

ROUTE_CASE("--rollback-on-error undoes the share of the replica set that refused a row",
           routes({Route::box, Route::crud, Route::stand_in, Route::direct})) {
  const Scenario scenario(route);
  expect(scenario.import("2,taken\n"), {.imported = 1});
  // Keys 1, 2 and 4 share a replica set, and key 3 is in the other one.
  const bool sharded = route != Route::box;
  expect(scenario.import("1,a\n2,b\n3,c\n4,d\n", {skip, "--rollback-on-error", "--batch-size=4"}),
         {.exit = 3, .imported = sharded ? 1 : 0, .errors = sharded ? 3 : 4});
  expect_equal(scenario.rows(),
               sharded ? Strings{R"([2,"taken"])", R"([3,"c"])"} : Strings{R"([2,"taken"])"});
  expect_equal(scenario.dir.read("error.csv"),
               sharded ? "1,a\n2,b\n4,d\n" : "1,a\n2,b\n3,c\n4,d\n");
  expect_within(scenario.dir.read("import.log"), {"Duplicate key", "roll"});
}

ROUTE_CASE("whole doubles are stored, or the message names a route that can", routes()) {
  const Scenario scenario(route, {.fields = "id:unsigned v:double"});
  const Result result = scenario.import("1,4\n2,4.0\n3,0\n", {skip});
  const bool through_lua = route == Route::crud || route == Route::stand_in;
  if (through_lua && !scenario.deployment.entry().version_at_least(2, 11)) {
    CHECK(result.exit_code != 0);
    expect_within(result.err + scenario.dir.read("import.log"), {"direct"});
    return;
  }
  expect(result, {.imported = 3});
  expect_equal(scenario.rows(), {"[1,4]", "[2,4]", "[3,0]"});
}

ROUTE_CASE("a space with no format", routes({Route::box, Route::box_no_eval})) {
  const Scenario scenario(route, {.fields = ""});
  expect(scenario.import("1,a,2\n2,b,3\n"), {.imported = 2});
  expect_equal(scenario.rows(), Strings{R"([1,"a","2"])", R"([2,"b","3"])"});
}

ROUTE_CASE("a user who can only write",
           routes({Route::box_no_eval, Route::crud, Route::stand_in})) {
  Scenario scenario(route);
  scenario.uri = scenario.deployment.uri(User::writer);
  check_dataset(scenario, Dataset({.rows = 3000, .bad_every = 100, .repeat_every = 100}), {});
}

ROUTE_CASE("a read-only server is not the rows' fault", routes()) {
  const Scenario scenario(route);
  scenario.on_masters("box.cfg{read_only = true}");
  const Result refused =
      scenario.import("1,a\n", {skip, "--retry-limit=1", "--retry-interval=0.01",
                                route == Route::direct ? "--route=direct" : "--route=auto"});
  scenario.on_masters("box.cfg{read_only = false}");
  expect(refused, {.exit = 1, .says = {"read-only"}});
  CHECK(scenario.count() == 0);
  expect(scenario.run({"--progress"}), {.imported = 1});
}

ROUTE_CASE("a full server stops the run once, and no good row is called bad", routes()) {
  Deployment small(layout_for(route, {.config = "{memtx_memory = 64 * 2^20}"}));
  const Scenario scenario(small, route);
  // Memory goes in 16 MiB slabs, so fill it on the server and leave the import a little.
  small.on_masters(
      "local ballast = box.schema.space.create('ballast') ballast:create_index('pk')\n"
      "local count, text = 0, ('x'):rep(10000)\n"
      "while pcall(ballast.insert, ballast, {count, text}) do count = count + 1 end\n"
      "for id = 1, 500 do ballast:delete(id) end");
  std::string csv;
  constexpr long rows = 3000;
  for (long id = 1; id <= rows; ++id) {
    csv += fmt::format("{},{:y<10000}\n", id, id);
  }
  const Result full = scenario.import(csv, {skip});
  expect(full, {.exit = 1, .imported = any, .says = {"memtx_memory"}});
  CHECK(scenario.logged_lines().empty());
  CHECK(small.bucket_references() == 0);

  small.on_masters("box.cfg{memtx_memory = 256 * 2^20}");
  const Result resumed = scenario.run({skip, "--progress"});
  expect(resumed, {.imported = rows - full.summary.imported, .ignored = full.summary.imported});
  CHECK(scenario.count() == rows);
}

ROUTE_CASE("--dry-run reports rejects, and changes neither the space nor the files", routes()) {
  const Scenario scenario(route);
  expect(scenario.import("1,a\nx,b\n", {skip}), {.exit = 3, .imported = 1, .errors = 1});
  const auto files = [&] {
    return Strings{scenario.dir.read("success.csv"), scenario.dir.read("error.csv"),
                   scenario.dir.read("import.log"), scenario.dir.read("progress.json")};
  };
  const Strings before = files();
  scenario.dir.write(scenario.input, "2,b\nseven,c\n3,d\n");
  expect(Result(run(scenario.command({"--dry-run", skip}))),
         {.exit = 3, .imported = any, .errors = 1, .says = {"seven"}});
  expect_equal(files(), before);
  expect_equal(scenario.rows(), Strings{R"([1,"a"])"});
}

ROUTE_CASE("--part splits the keys among importers that run at once", routes()) {
  const Scenario scenario(route);
  const Dataset data({.rows = 6000, .bad_every = 200, .repeat_every = 20});
  scenario.dir.write(scenario.input, data.csv);
  const Command command{
      .arguments = {std::string(TTBULK_SOURCE_DIR) + "/examples/import-in-parts.sh", "3",
                    scenario.uri, scenario.input, scenario.space, skip},
      .directory = scenario.dir.path(),
      .environment = {std::string("TTBULK=") + TTBULK_BINARY}};
  const auto sorted = [](Strings lines) {
    std::sort(lines.begin(), lines.end());
    return lines;
  };
  const auto of_all_parts = [&](std::string_view name) {
    Strings lines;
    for (int part = 1; part <= 3; ++part) {
      lines = lines + lines_of(scenario.dir.read(fmt::format("{}.{}of3.csv", name, part)));
    }
    return sorted(lines);
  };

  expect(Result(run(command)), {.exit = 3});
  expect_equal(scenario.rows(), data.stored);
  expect_equal(of_all_parts("success"), sorted(lines_of(data.success_file)));
  expect_equal(of_all_parts("error"), sorted(lines_of(data.error_file)));
  CHECK(lines_of(scenario.dir.read("success.2of3.csv")).size() > 1500);
  CHECK(scenario.dir.has("progress.2of3.json"));

  // Each part resumes from its own progress file, and so retries its rejects only.
  expect(Result(run(command)), {.exit = 3});
  expect_equal(of_all_parts("success"), Strings{});
  expect_equal(of_all_parts("error"), sorted(lines_of(data.error_file)));
}

}  // namespace
}  // namespace ttbulk::test
