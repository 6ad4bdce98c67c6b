// Designed spaces on real servers.
#include <fmt/core.h>

#include <filesystem>

#include "expect.hpp"

namespace ttbulk::test {
namespace {

std::vector<Route> plain_and_cluster() { return real_routes({Route::box, Route::direct}); }

// A space that does not exist yet.
struct Missing {
  explicit Missing(Route route) : servers(shared_deployment(route)) {
    static int count = 0;
    space = fmt::format("made{}", ++count);
  }

  Result ttbulk(const std::string& command, const Strings& flags = {}) {
    return Result(run(ttbulk_command(dir, Strings{command, servers.uri(), input, space} + flags)));
  }
  Result import(const Strings& flags = {}) { return ttbulk("import", Strings{"--json"} + flags); }
  void check_verifies(long rows) {
    const Result result = ttbulk("verify", {"--exact"});
    INFO(result);
    CHECK(result.exit_code == 0);
    CHECK(servers.count(space) == rows);
  }

  Deployment& servers;
  TempDir dir;
  std::string input = "input.csv";
  std::string space;
};

ROUTE_CASE("the public files load with --create alone", plain_and_cluster()) {
  const std::string corpus = environment("TTBULK_CORPUS");
  if (corpus.empty()) {
    report_skipped("the public corpus, as TTBULK_CORPUS does not name its folder");
    return;
  }
  for (const auto& [name, rows] :
       {std::pair("airports", 3376L), std::pair("birdstrikes", 10'000L)}) {
    Missing missing(route);
    missing.input = std::filesystem::absolute(corpus) / fmt::format("vega-datasets/{}.csv", name);
    expect(missing.import({"--create"}), {.imported = rows});
    missing.check_verifies(rows);
  }
}

ROUTE_CASE("an export gives back what --create took", plain_and_cluster()) {
  const std::string csv =
      "id,zip,code,phone,price,long,ratio,day,ok\n"
      "1,0042,0E0,+15551234,1.50,123456789012345678901234567890,0.1,03/04/2021,true\n"
      "2,10001,1,5551234,-0.0,1,,04/05/2021,false\n";
  Missing missing(route);
  missing.dir.write(missing.input, csv);
  expect(missing.import({"--create"}), {.imported = 2});
  const Result exported(
      run(ttbulk_command(missing.dir, {"export", missing.servers.uri(), missing.space, "-",
                                       "--header", "--fields", csv.substr(0, csv.find('\n'))})));
  Strings lines = lines_of(exported.out);
  Strings expected = lines_of(csv);
  std::sort(lines.begin(), lines.end());
  std::sort(expected.begin(), expected.end());
  expect_equal(lines, expected);
}

ROUTE_CASE("a made space takes its file again with no flag", plain_and_cluster()) {
  for (const auto& [name, bytes] : std::vector<std::pair<std::string, std::string>>{
           {"named.csv", "v,id\na,1\na,1\nb,\n"},
           {"bare.csv", "1,a\n1,a\n2,\n"},
           {"odd.csv",
            "Title\n\n;a;a;bucket_id;\"x\ny\"\n1;2,5;b;0;1\n1;2,5;b;0;1\n2;3;c;99999;2\n"},
           {"objects.jsonl", "{\"v\":1}\n{\"v\":1}\n{\"v\":2,\"w\":[1]}\n"},
           {"arrays.jsonl", "[1,\"a\"]\n[1,\"a\"]\n[2,null]\n"},
           {"tuples.msgpack", "\x91\x01\x91\x01\x92\x02\xc3"}}) {
    INFO(name);
    Missing missing(route);
    missing.dir.write(missing.input = name, bytes);
    expect(missing.import({"--create"}), {.imported = 3, .says = {"generated"}});
    missing.check_verifies(3);
    expect(missing.import({"--progress"}), {.ignored = 3});
    expect(missing.import(), {.imported = 3});
    CHECK(missing.servers.count(missing.space) == 6);
    expect(missing.import({"--create", "--truncate"}), {.imported = 3});
    missing.check_verifies(3);
  }
}

ROUTE_CASE("a made space takes its file through crud too", real_routes({Route::direct})) {
  Missing missing(route);
  missing.dir.write(missing.input, "v,bucket_id\n1.50,7\n1.50,7\n");
  expect(missing.import({"--create", "--route=crud"}), {.imported = 2});
  missing.check_verifies(2);
  CHECK(missing.servers.misplaced_rows(missing.space) == 0);
}

ROUTE_CASE("a script and --set fill the space that they shaped", plain_and_cluster()) {
  Missing missing(route);
  missing.dir.write(missing.input, "id,secret,v\n1,x,a\n2,y,b\n");
  missing.dir.write("s.lua", "function transform(r) r.n, r.secret = r.id * 1.5 return r end");
  expect(missing.import({"--create", "--transform", "s.lua", "--set", "zone=007"}),
         {.imported = 2});
  const Strings rows = missing.servers.rows(missing.space);
  REQUIRE(rows.size() == 2);
  CHECK_THAT(rows[0], Catch::StartsWith(R"([1,"a",1.5,"007")"));
  CHECK_THAT(rows[1], Catch::StartsWith(R"([2,"b",3,"007")"));
}

ROUTE_CASE("a first column of any indexed type can be the key", plain_and_cluster()) {
  for (const char* keys :
       {"1.5\n2\n", "1.50\n2.25\n", "-1\n1\n", "2021-06-15\n2021-06-16\n", "true\nfalse\n",
        ("6ba7b810-9dad-11d1-80b4-00c04fd430c8\n"
         "6ba7b811-9dad-11d1-80b4-00c04fd430c8\n")}) {
    INFO(keys);
    Missing missing(route);
    missing.dir.write(missing.input, std::string("key\n") + keys);
    expect(missing.import({"--create"}), {.imported = 2});
    missing.check_verifies(2);
    expect(missing.import({"--on-exist=skip"}), {.skipped = 2});
  }
}

ROUTE_CASE("generated keys survive an export and an import", plain_and_cluster()) {
  Missing missing(route);
  missing.dir.write(missing.input, "v,w\n1,a\n1,a\n");
  expect(missing.import({"--create"}), {.imported = 2});
  const Strings before = missing.servers.packed_rows(missing.space);
  for (const char* name : {"copy.csv", "copy.jsonl", "copy.msgpack"}) {
    INFO(name);
    CHECK(run(ttbulk_command(missing.dir, {"export", missing.servers.uri(), missing.space, name}))
              .exit_code == 0);
    missing.input = name;
    expect(missing.import({"--truncate"}), {.imported = 2});
    expect_equal(missing.servers.packed_rows(missing.space), before);
  }
}

ROUTE_CASE("a killed load with generated keys stores each row once", plain_and_cluster()) {
  Missing missing(route);
  std::string csv = "v\n";
  for (int row = 0; row < 3000; ++row) {
    csv += fmt::format("{}\n", row % 7);
  }
  missing.dir.write(missing.input, csv);
  expect(missing.import({"--create", "--schema-only"}), {});
  Process load(ttbulk_command(missing.dir, {"import", missing.servers.uri(), missing.input,
                                            missing.space, "--create", "--rate-limit=300"}));
  wait_until("the first rows", [&] { return missing.servers.count(missing.space) != 0; });
  load.kill();
  CHECK(missing.import({"--create", "--progress"}).exit_code == 0);
  missing.check_verifies(3000);
}

ROUTE_CASE("a dry run with --create makes nothing", plain_and_cluster()) {
  Missing missing(route);
  missing.dir.write(missing.input, "id,v\n1,a\n2\n");
  expect(missing.import({"--create", "--dry-run"}), {.exit = 3, .imported = 1, .errors = 1});
  CHECK(missing.servers.sum(fmt::format("return box.space.{} and 1 or 0", missing.space)) == 0);
}

TEST_CASE("the printed Lua runs twice, and keeps names as text") {
  const std::string name = "it's \\ ]] \"x\" --\u00e9";
  Missing missing(Route::box);
  missing.dir.write(missing.input, "a.b[1],\"'); os.exit() --\"\n1,x\n");
  const Result result(run(
      ttbulk_command(missing.dir, {"schema", missing.input, "--space", name, "--engine=vinyl"})));
  missing.servers.on_masters(result.out + result.out);
  CHECK(missing.servers.entry().eval(fmt::format(
            "local s = box.space[{}] return s.engine .. s:format()[1].name .. s:format()[2].name",
            lua_string(name))) == "vinyla.b[1]'); os.exit() --");
  missing.space = name;
  expect(missing.import(), {.imported = 1});
}

ROUTE_CASE("preview shows which column feeds which field", plain_and_cluster()) {
  const Scenario scenario(route, {.fields = "id:unsigned name:string note:string? origin:string"});
  scenario.dir.write("input.csv", "name,junk,id\nTea,x,1\nMilk,y,two\n");
  const Result result(
      run(ttbulk_command(scenario.dir, {"preview", scenario.uri, "input.csv", scenario.space,
                                        "--match=header", "--set", "origin=@file"})));
  INFO(result);
  CHECK(result.exit_code == 0);
  expect_within(result.out,
                {"yes  3 id\n", " 1 name\n", " (null)\n", " --set @file\n", "   2   1  Tea ",
                 "line 3: field \"id\" (unsigned) cannot take \"two\""});
  expect_within(result.err, {"\"junk\""});
  CHECK(scenario.count() == 0);
}

}  // namespace
}  // namespace ttbulk::test
