// --atomic: what readers see, what the application keeps, and each row's verdict.
#include <fmt/core.h>

#include "expect.hpp"
#include "support/modes.hpp"

namespace ttbulk::test {
namespace {

const Edition old_rows(1, 20, "old");
const Edition new_rows(11, 40, "new");
const Strings refresh{"--atomic", "--truncate"};

void expect_untouched(const Scenario& scenario, const Strings& rows, Here here = Here::current()) {
  expect_equal(scenario.rows(), rows, here);
  CHECK(staging_spaces(scenario.deployment, scenario.space) == 0);
  CHECK_FALSE(scenario.dir.has("success.csv.staged"));
  CHECK_FALSE(scenario.dir.has("progress.json.staged"));
}

// Reads the whole space at every pass of the event loop, through an object that it holds.
void start_reader(const Scenario& scenario) {
  scenario.on_masters(R"(
    local fiber, seen = require('fiber'), {}
    rawset(_G, 'reader', {seen = seen})
    local this = reader
    fiber.create(function()
      while not this.stop do
        local ok, rows = pcall(space.select, space, {}, {fullscan = true})
        local view, values = tostring(rows), {}
        if ok then
          for _, row in ipairs(rows) do values[row[2]] = true end
          view = ('%d%s%s'):format(#rows, values.old and ' old' or '', values.new and ' new' or '')
        end
        if view ~= seen[#seen] then table.insert(seen, view) end
        this.passes = (this.passes or 0) + 1
        fiber.sleep(0)
      end
    end))");
}

std::string stop_reader(const Server& master) {
  return master.eval(R"(
    local passes = reader.passes
    while reader.passes < passes + 2 do require('fiber').sleep(0.001) end
    reader.stop = true
    return table.concat(reader.seen, ', '))");
}

void check_reader_during(const Scenario& scenario, const Strings& flags) {
  Deployment& servers = scenario.deployment;
  const std::string count = fmt::format("return box.space.{}:count()", scenario.space);
  scenario.import(Edition(1, 1000, "old").csv);
  Strings before;
  for (std::size_t set = 0; set < servers.replica_sets(); ++set) {
    before.push_back(servers.master(set).eval(count));
  }
  start_reader(scenario);
  const Result result = scenario.import(Edition(501, 2500, "new").csv, flags);
  for (std::size_t set = 0; set < servers.replica_sets(); ++set) {
    CHECK(stop_reader(servers.master(set)) ==
          fmt::format("{} old, {} new", before[set], servers.master(set).eval(count)));
  }
  expect(result, {.imported = 2000});
  CHECK(scenario.count() == 2000);
  CHECK(staging_spaces(servers, scenario.space) == 0);
}

ROUTE_CASE("a reader sees the whole of the old rows or of the new", eval_routes()) {
  SECTION("memtx") { check_reader_during(Scenario(route), refresh); }
  SECTION("vinyl") { check_reader_during(Scenario(route, {.engine = "vinyl"}), refresh); }
  SECTION("a new schema") {
    check_reader_during(Scenario(route), {"--create", "--drop", "--atomic"});
  }
}

TEST_CASE("a reader sees no half state under MVCC") {
  if (!shared_deployment(Route::box).master().version_at_least(2, 10)) {
    report_skipped("MVCC, which needs Tarantool 2.10");
    return;
  }
  Deployment servers({.config = "{memtx_use_mvcc_engine = true}"});
  const Scenario scenario(servers, Route::box);
  check_reader_during(scenario, refresh);
  expect(scenario.run({"--create", "--drop", "--atomic"}), {.exit = 1, .says = {"MVCC"}});
}

TEST_CASE("a foreign file in the place of the staged progress is refused") {
  const Scenario scenario;
  scenario.dir.write("progress.json.staged",
                     R"({"startTimestamp": "", "lastDumpTimestamp": "", "endOfFileReached": true,
                         "lastPosition": 1, "retryPositions": []})");
  expect(scenario.import("1,a\n", refresh),
         {.exit = 1, .says = {"progress.json.staged was not written by an atomic load"}});
  CHECK(scenario.count() == 0);
}

TEST_CASE("a replica follows each kind of step") {
  Deployment servers({.replicas = true});
  Scenario scenario(servers, Route::box);
  servers.replica().eval("rawset(_G, 'held', box.space." + scenario.space + ")");
  scenario.uri =
      uri_of(User::loader, servers.replica().address()) + "," + servers.master().address();
  for (const Strings& flags : {refresh, Strings{"--create", "--drop", "--atomic"},
                               Strings{"--create", "--drop"}, Strings{"--truncate"}}) {
    scenario.import(old_rows.csv, {"--operation=replace"});
    expect(scenario.import(new_rows.csv, flags), {.imported = 30});
    servers.await_replica();
    CHECK(servers.replica().number("return held:count()") == 30);
  }
  servers.master().restart();
  expect_equal(scenario.rows(), new_rows.stored);
}

ROUTE_CASE("a failed atomic load claims no row", eval_routes()) {
  const Strings flags = GENERATE(Strings{"--atomic"}, Strings{"--atomic", "--truncate"});
  const Scenario scenario(route);
  scenario.import(old_rows.csv);
  const std::string progress = scenario.dir.read("progress.json");
  const Result result = scenario.import(Edition(21, 500, "new").csv + "x,bad\n", flags);
  expect(result, {.exit = 1, .errors = 1, .says = {"nothing was committed"}});
  CHECK(result.summary.pending == 480);
  expect_untouched(scenario, old_rows.stored);
  expect_equal(scenario.dir.read("error.csv"), "id,v\nx,bad\n");
  CHECK_FALSE(scenario.dir.has("success.csv"));
  CHECK(scenario.dir.read("progress.json") == progress);
}

ROUTE_CASE("added rows get the verdicts of a plain import", eval_routes()) {
  const Strings flags = GENERATE(Strings{"--on-error=skip"}, Strings{"--on-exist=skip"},
                                 Strings{"--operation=replace", "--on-error=skip"});
  CAPTURE(flags);
  const SpaceSpec spec{.engine = GENERATE("memtx", "vinyl"),
                       .lua = "space:create_index('v', {parts = {'v'}})"};
  const Scenario plain(route, spec);
  const Scenario atomic(route, spec);
  const std::string input = "id,v\n2,x\n4,a\n5,e\n5,f\n6,e\n7,b\n8,\n9,\n10,g\n";
  for (const Scenario* scenario : {&plain, &atomic}) {
    scenario->import("id,v\n1,a\n2,b\n3,\n");
  }
  const Result wanted = plain.import(input, flags);
  expect(atomic.import(input, flags + Strings{"--atomic", "--verify"}),
         {.exit = wanted.exit_code,
          .imported = wanted.summary.imported,
          .errors = wanted.summary.errors,
          .skipped = wanted.summary.skipped});
  expect_untouched(atomic, plain.rows());
  expect_equal(atomic.dir.read("success.csv"), plain.dir.read("success.csv"));
  expect_equal(atomic.dir.read("error.csv"), plain.dir.read("error.csv"));
  CHECK(!atomic.dir.read("import.log").contains("_ttbulk"));
}

TEST_CASE("rows may trade their unique values") {
  const Scenario scenario(Route::box, {.lua = "space:create_index('v', {parts = {'v'}})"});
  scenario.import("1,a\n2,b\n3,c\n4,d\n");
  expect(scenario.import("1,b\n2,c\n3,a\n5,d\n", refresh), {.imported = 4});
  CHECK(scenario.rows() == Strings{R"([1,"b"])", R"([2,"c"])", R"([3,"a"])", R"([5,"d"])"});
}

TEST_CASE("the step keeps every byte of a row") {
  const SpaceSpec spec{.fields = "id:unsigned d:double b:varbinary n:number"};
  const Scenario plain(Route::box, spec);
  const Scenario atomic(Route::box, spec);
  const std::string input = "1,1.0,00ff,-0.0\n2,-0.0,61,18446744073709551615\n";
  expect(plain.import(input), {.imported = 2});
  expect(atomic.import(input, refresh), {.imported = 2});
  expect_equal(atomic.deployment.packed_rows(atomic.space),
               plain.deployment.packed_rows(plain.space));
}

TEST_CASE("indexes, grants, the sequence and triggers go on working") {
  const Scenario scenario(Route::box, {.sequence = true, .lua = R"(
    space:create_index('v', {parts = {'v'}, unique = false})
    rawset(_G, 'app', {space = space, index = space.index.v, added = 0, removed = 0})
    space:on_replace(function(old, new)
      app.added, app.removed = app.added + (new and 1 or 0), app.removed + (old and 1 or 0)
    end))"});
  scenario.import("v\na\nb\n");
  expect(scenario.import("v\nc\nd\ne\n", refresh), {.imported = 3});
  CHECK(scenario.deployment.master().eval(R"(
    local next = box.session.su('clerk', app.space.insert, app.space, {box.NULL, 'f'})
    return {app.added - app.removed, app.index:count('d'), next[1] > app.index:select('e')[1][1]})") ==
        "[4,1,true]");
}

ROUTE_CASE("a row that a trigger refuses is rejected by its line", eval_routes()) {
  const Scenario scenario(route, {.sequence = route == Route::box, .lua = R"(
    space:before_replace(function(_, new)
      if new ~= nil and new[2] == 'bad' then error('no bad rows') end
    end))"});
  scenario.import(old_rows.csv);
  const std::string input = new_rows.csv + (route == Route::box ? ",bad\n" : "41,bad\n");
  expect(scenario.import(input, refresh),
         {.exit = 1, .errors = 1, .says = {"line 32", "no bad rows", "nothing was committed"}});
  expect_untouched(scenario, old_rows.stored);
  expect(scenario.run(refresh + Strings{"--max-errors=1"}),
         {.exit = 3, .imported = 30, .errors = 1});
  expect_untouched(scenario, new_rows.stored);
  expect_equal(scenario.dir.read("success.csv"), new_rows.csv);
}

TEST_CASE("a refusal spares the rows that differ from it only in their keys") {
  const Scenario scenario(Route::box, {.sequence = true, .lua = R"(
    space:create_index('v', {parts = {'v'}, unique = false})
    space:before_replace(function(_, new)
      assert(new[1] ~= 2 and space.index.v:count(new[2]) < 2, 'unwanted')
    end))"});
  const Strings flags{"--atomic", "--on-error=skip"};
  expect(scenario.import("id,v\n1,a\n2,a\n3,a\n", flags),
         {.exit = 3, .imported = 2, .errors = 1, .says = {"line 3"}});
  // More runs of generated keys than a progress file lists.
  std::string input = "id,v\n,b\n,b\n,b\n";
  for (int row = 0; row < 20000; ++row) {
    input += fmt::format(",\"{}\n\"\n", row);
  }
  expect(scenario.import(input, flags),
         {.exit = 3, .imported = 20002, .errors = 1, .says = {"line 4"}});
  CHECK(scenario.count() == 20004);
}

TEST_CASE("foreign keys from and to the space hold") {
  if (!shared_deployment(Route::box).master().version_at_least(2, 11)) {
    report_skipped("foreign keys, which need Tarantool 2.11");
    return;
  }
  const Scenario scenario(Route::box, {.fields = "id:unsigned parent:unsigned?", .lua = R"(
    space:format({{'id', 'unsigned'}, {'parent', 'unsigned', is_nullable = true,
                                      foreign_key = {space = space.name, field = 'id'}}})
    space:insert({1})
    local child = box.schema.space.create(space.name .. '_child', {format = {
      {'id', 'unsigned', foreign_key = {space = space.name, field = 'id'}}}})
    child:create_index('pk')
    space:create_index('parent', {parts = {'parent'}, unique = false})
    child:insert({1}))"});
  expect(scenario.import("id,parent\n1,2\n2,3\n3,\n4,9\n", refresh + Strings{"--on-error=skip"}),
         {.exit = 3, .imported = 3, .errors = 1, .says = {"line 5", "foreign key"}});
  const Strings rows = scenario.rows();
  expect(scenario.import("id,parent\n7,\n", refresh), {.exit = 1, .says = {"cannot be deleted"}});
  expect(scenario.run({"--create", "--drop", "--atomic"}), {.exit = 1, .says = {"refers to it"}});
  expect_untouched(scenario, rows);
}

TEST_CASE("what cannot be atomic is refused before a row is loaded") {
  const auto refused = [](const Scenario& scenario, const Strings& flags, const std::string& says) {
    scenario.import(old_rows.csv);
    const Result result = scenario.import(Edition(1, 20000, "new").csv, flags);
    expect(result, {.exit = 1, .says = {says}});
    CHECK(result.summary.read == 0);
    expect_untouched(scenario, old_rows.stored);
  };
  const Strings redefine{"--create", "--drop", "--atomic"};
  refused(Scenario(Route::box_no_eval), refresh, "--atomic needs to run Lua");
  for (const Route route : routes({Route::crud})) {
    refused(Scenario(route), refresh, "--atomic needs to run Lua on every master");
  }
  refused(Scenario(Route::box, {.lua = "space:on_replace(function() end)"}), redefine, "triggers");
  refused(Scenario(Route::box), redefine + Strings{"--engine=vinyl"}, "vinyl");
  Deployment small({.config = "{vinyl_memory = 2 ^ 20}"});
  refused(Scenario(small, Route::box, {.engine = "vinyl"}), refresh, "vinyl_memory");
}

TEST_CASE("a server too small for the step keeps its old rows") {
  Deployment small({.config = "{memtx_memory = 64 * 2 ^ 20}"});
  const Scenario scenario(small, Route::box);
  scenario.import(old_rows.csv);
  const Strings flags = GENERATE(Strings{"--truncate"}, Strings{"--create", "--drop"});
  const Result result =
      scenario.import(Edition(1, 32000, std::string(1000, 'n')).csv, flags + Strings{"--atomic"});
  expect(result, {.exit = 1, .says = {"memtx_memory", "nothing was committed"}});
  CHECK(result.summary.pending == 32000);
  expect_untouched(scenario, old_rows.stored);
}

ROUTE_CASE("a second run is refused while the first is at work", eval_routes()) {
  Scenario scenario(route);
  scenario.input = "-";
  Process first(scenario.command(refresh));
  // More than a pipe holds, so it has begun to read, which it does only with its claim.
  const Edition large(1, 3000, std::string(1000, 'n'));
  first.feed(large.csv);
  const TempDir elsewhere;
  const Result second(run(ttbulk_command(elsewhere, {"import", scenario.uri, "-", scenario.space,
                                                     "--json", "--truncate"}),
                          old_rows.csv));
  expect(second, {.exit = 1, .says = {"another run"}});
  first.close_input();
  expect(Result(first.wait()), {.imported = large.rows});
  expect_untouched(scenario, large.stored);
}

}  // namespace
}  // namespace ttbulk::test
