// What --create and --drop do on the servers. tests/create has the design of the space.
#include <fmt/core.h>

#include "expect.hpp"
#include "support/modes.hpp"

namespace ttbulk::test {
namespace {

const Edition rows(1, 50, "a");

// A scenario whose space does not exist.
struct Vacancy : Scenario {
  explicit Vacancy(Route way) : Scenario(way) { on_masters("space:drop()"); }

  [[nodiscard]] long masters_with_space() const {
    return deployment.sum(fmt::format("return box.space[{}] and 1 or 0", lua_string(space)));
  }
  // How many of the keys 1 to 50 the router finds.
  [[nodiscard]] long found_by_crud(std::string_view key = "id") const {
    return deployment.entry().number(fmt::format(R"(
      local found = 0
      for id = 1, 50 do
        local result, why = crud.get({}, {})
        found = found + #assert(result, tostring(why)).rows
      end
      return found)",
                                                 lua_string(space), key));
  }
};

std::string key_in_second_column() {
  std::string csv = "v,id\n";
  for (int id = 1; id <= 50; ++id) {
    csv += fmt::format("same,{}\n", id);
  }
  return csv;
}

ROUTE_CASE("--create makes a missing space on every master, and keeps one that exists",
           eval_routes()) {
  const std::string engine = GENERATE("memtx", "vinyl");
  const Strings flags = GENERATE(Strings{}, Strings{"--atomic"}, Strings{"--drop"},
                                 Strings{"--truncate"}, Strings{"--drop", "--atomic"}) +
                        Strings{"--create", "--engine=" + engine, "--verify"};
  CAPTURE(flags);
  Vacancy scenario(route);
  scenario.space += " it's \"new\"]]";
  expect(scenario.import(rows.csv, flags), {.imported = 50});
  scenario.on_masters(fmt::format("assert(space.engine == '{}')", engine));
  CHECK(scenario.deployment.misplaced_rows(scenario.space) == 0);
  CHECK(staging_spaces(scenario.deployment, scenario.space) == 0);
  expect(scenario.import("id,v\n51,b\nx,c\n", {"--create", "--on-error=skip"}),
         {.exit = 3, .imported = 1, .errors = 1});
  CHECK(scenario.count() == 51);
}

ROUTE_CASE("a generated key counts on after each way to make the space", eval_routes()) {
  const Vacancy scenario(route);
  const std::string input = "v,w\na,b\na,b\n";
  for (const Strings& flags :
       {Strings{"--atomic"}, Strings{"--drop", "--atomic"}, Strings{"--drop"}}) {
    CAPTURE(flags);
    expect(scenario.import(input, flags + Strings{"--create", "--header"}), {.imported = 2});
    expect(scenario.run(), {.imported = 2});
    CHECK(scenario.count() == 4);
  }
}

ROUTE_CASE("--create needs no more rights than an import for a space that exists",
           routes({Route::box_no_eval, Route::crud})) {
  const Scenario existing(route);
  expect(existing.import(rows.csv, {"--create"}), {.imported = 50});
  expect(Vacancy(route).import(rows.csv, {"--create"}), {.exit = 1, .says = {"needs to run Lua"}});
}

ROUTE_CASE("--schema-only, --dry-run and a failed atomic load store nothing", eval_routes()) {
  const Vacancy scenario(route);
  scenario.dir.write(scenario.input, rows.csv + "1,again\n");
  expect(Result(run(scenario.command({"--create", "--dry-run"}))), {.imported = 51});
  expect(scenario.run({"--create", "--key=id", "--atomic"}), {.exit = 1, .errors = any});
  CHECK(scenario.masters_with_space() == 0);
  expect(scenario.import(rows.csv, {"--create", "--schema-only"}), {});
  CHECK(scenario.count() == 0);
}

TEST_CASE("no space is made of rows that cannot be read") {
  const Vacancy scenario(Route::box);
  const std::string latin =
      "zip,city\n10115,Berlin\n01067,L\xf6"
      "btau\n";
  expect(scenario.import(latin, {"--create"}), {.exit = 1, .says = {"line 3", "--encoding"}});
  expect(scenario.import(rows.csv, {"--create", "--fields=v:decimal", "--on-error=skip"}),
         {.exit = 1, .says = {"50 of 50 rows", "line 2"}});
  expect(scenario.import("zip,city\n10115,Berlin\n20095,Hamburg\n01067,Dresden,\"Saxony\"\n",
                         {"--create"}),
         {.exit = 1, .says = {"1 of 3 rows", "line 4"}});
  expect_within(run(ttbulk_command(scenario.dir, {"schema", "-"}), latin).err, {"good rows alone"});
  CHECK(scenario.masters_with_space() == 0);
  expect(scenario.import(latin, {"--create", "--encoding=windows-1252"}), {.imported = 2});
  CHECK(scenario.rows() == Strings{R"(["01067","Löbtau"])", R"(["10115","Berlin"])"});
  expect(scenario.import("zip,city\n20095,Hamburg\n", {"--create", "--key=city"}),
         {.imported = 1, .says = {"keeps its schema"}});
}

TEST_CASE("a space that is made anew is filled anew, whatever the progress says") {
  const Vacancy scenario(Route::box);
  expect(scenario.import(rows.csv, {"--create", "--progress"}), {.imported = 50});
  expect(scenario.run({"--create", "--progress"}), {.ignored = 50});
  scenario.on_masters("space:drop()");
  expect(scenario.run({"--create", "--progress"}), {.imported = 50});
}

ROUTE_CASE("a rerun completes a creation that reached only some masters", routes({Route::direct})) {
  const Vacancy scenario(route);
  expect(scenario.import(rows.csv, {"--create", "--schema-only"}), {});
  scenario.deployment.master(1).eval("box.space." + scenario.space + ":drop()");
  expect(scenario.import("other,columns\n1,2\n", {"--create"}),
         {.exit = 1, .says = {"other masters have the space"}});
  CHECK(scenario.masters_with_space() == 1);
  expect(scenario.import(rows.csv, {"--create"}), {.imported = 50});
  CHECK(scenario.count() == 50);
}

ROUTE_CASE("progress does not vouch for a master that has lost the space",
           routes({Route::direct})) {
  const Vacancy scenario(route);
  const Strings refresh{"--create", "--truncate", "--progress"};
  expect(scenario.import(rows.csv, refresh), {.imported = 50});
  scenario.deployment.master(1).eval("box.space." + scenario.space + ":drop()");
  expect(scenario.run({"--create", "--progress"}), {.exit = 1, .says = {"some masters lack"}});
  CHECK(scenario.masters_with_space() == 1);
  expect(scenario.run(refresh), {.imported = 50});
  CHECK(scenario.count() == 50);
}

ROUTE_CASE("--drop changes the schema, keeps the grants, and needs a good input", eval_routes()) {
  const Strings flags = GENERATE(Strings{}, Strings{"--atomic"}) + Strings{"--create", "--drop"};
  const Scenario scenario(route,
                          {.engine = flags.size() == 2 ? GENERATE("memtx", "vinyl") : "memtx"});
  scenario.import(rows.csv);
  expect(scenario.import("code,n\nx,1\ny\n", flags), {.exit = 1, .errors = 1});
  expect(scenario.import("code,n\n", flags), {.exit = 1, .says = {"--allow-empty"}});
  expect_equal(scenario.rows(), rows.stored);

  expect(scenario.import("code,n\nx,1\ny,2\n", flags), {.imported = 2});
  CHECK(scenario.count() == 2);
  scenario.on_masters(R"(
    assert(space:format()[1].name == 'code')
    box.session.su('clerk', space.delete, space, 'z')
    assert(not pcall(box.session.su, 'writer', space.get, space, 'z')))");
}

TEST_CASE("--drop leaves a space as synchronous, local or temporary as it was") {
  const std::string option = GENERATE("is_sync", "is_local", "temporary");
  Deployment servers;
  const Scenario scenario(servers, Route::box);
  // With a trigger, the space is dropped and made again.
  scenario.on_masters(fmt::format(R"(
    pcall(box.ctl.promote)
    local name = space.name
    space:drop()
    space = box.schema.space.create(name, {{{} = true}})
    space:create_index('primary')
    space:on_replace(function() end))",
                                  option));
  expect(scenario.import(rows.csv, {"--create", "--drop"}), {.imported = 50});
  CHECK(servers.master().eval(fmt::format("return box.space.{}.{}", scenario.space, option)) ==
        "true");
}

ROUTE_CASE("crud finds the rows of a new space by any key", real_routes({Route::direct})) {
  const Strings flags = GENERATE(Strings{}, Strings{"--atomic"}) + Strings{"--create", "--drop"};
  const Vacancy scenario(route);
  expect(scenario.import(rows.csv, flags), {.imported = 50});
  CHECK(scenario.found_by_crud() == 50);
  expect(scenario.import(key_in_second_column(), flags + Strings{"--key=id"}), {.imported = 50});
  CHECK(scenario.found_by_crud() == 50);
  // The router must know the new key's place to compute the bucket of a whole row.
  scenario.deployment.entry().eval(fmt::format(
      "for id = 1, 50 do assert(crud.replace('{}', {{'other', id}})) end", scenario.space));
  CHECK(scenario.count() == 50);
}

ROUTE_CASE("--drop keeps a registered sharding key only where it still fits",
           real_routes({Route::direct})) {
  const Strings flags = GENERATE(Strings{}, Strings{"--atomic"}) + Strings{"--create", "--drop"};
  Deployment servers({.kind = Kind::cluster});
  const Scenario scenario(servers, route, {.lua = R"(
    local keys = box.schema.space.create('_ddl_sharding_key', {format = {
      {'space_name', 'string'}, {'sharding_key', 'array'}}})
    keys:create_index('space_name', {parts = {'space_name'}})
    keys:insert({space.name, {'v'}}))"});
  const std::string holders =
      fmt::format("return box.space.{}:count() > 0 and 1 or 0", scenario.space);
  expect(scenario.import(rows.csv, flags), {.imported = 50});
  CHECK(servers.sum(holders) == 1);
  expect(scenario.import(key_in_second_column(), flags + Strings{"--key=id"}),
         {.imported = 50, .says = {"sharded by its primary key"}});
  CHECK(servers.sum(holders) == 2);
  CHECK(servers.sum("return box.space._ddl_sharding_key:count()") == 0);
}

}  // namespace
}  // namespace ttbulk::test
