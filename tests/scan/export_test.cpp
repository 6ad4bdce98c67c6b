#include <csignal>
#include <filesystem>

#include "scan/harness.hpp"

namespace ttbulk::test {
namespace {

using namespace std::string_literals;

long files_in(const TempDir& dir) {
  return std::distance(std::filesystem::directory_iterator(dir.path()), {});
}

ROUTE_CASE("export writes each format", read_routes()) {
  const Scenario scenario(route);
  const Strings fields{"--fields=id,v"};
  expect_equal(exported(scenario, fields + Strings{"--header"}), "id,v\n");
  const std::string csv = "1,a\n2,\n3,\"\"\n4,\"say \"\"x\"\", y\"\n";
  expect(scenario.import(csv), {.imported = 4});
  expect_equal(exported(scenario, fields), csv);
  expect_equal(exported(scenario, fields + Strings{"--format=tsv"}),
               "1\ta\n2\t\n3\t\"\"\n4\t\"say \"\"x\"\", y\"\n");
  expect_equal(exported(scenario, fields + Strings{"--format=jsonl"}),
               R"({"id":1,"v":"a"}
{"id":2,"v":null}
{"id":3,"v":""}
{"id":4,"v":"say \"x\", y"}
)");
  CHECK(lines_of(exported(scenario, {"--limit=3"})).size() == 3);
  expect_equal(exported(scenario, {"--limit=0"}), "");
  expect_exit(ttbulk(scenario, {"crud", "export", scenario.uri, scenario.space + ":a:b.tsv",
                                "--header", "--fields=v,1"}),
              0, {"exported 4 rows"});
  expect_equal(lines_of(scenario.dir.read("a:b.tsv")).front(), "v\tid");
}

TEST_CASE("a file is compressed as its name says") {
  const Scenario scenario(Route::box);
  load_rows(scenario, 40'000);
  for (const auto& [file, program] : {std::pair("out.csv.gz", "gzip"), {"out.csv.zst", "zstd"}}) {
    expect_exit(export_to(scenario, file), 0);
    expect_equal(lines_of(run({.arguments = {program, "-dc", scenario.dir.path(file)}}).out),
                 lines_of(scenario.dir.read(scenario.input)));
  }
  expect_exit(export_to(scenario, "out.csv.xz"), 2, {"use .gz or .zst"});
  expect_exit(export_to(scenario, "out.pgtext"), 2, {"export writes csv"});
  expect_exit(export_to(scenario, "out.csv", {"--fields=nope"}), 2, {R"(no field "nope")"});
  expect_exit(export_to(scenario, "absent/out.csv"), 1, {"cannot create absent/out.csv"});
}

TEST_CASE("a file appears only when it is complete") {
  Deployment servers({.proxied = true});
  const Scenario scenario(servers, Route::box);
  load_rows(scenario, 40'000);
  scenario.dir.write("out.csv", "older");
  const long files = files_in(scenario.dir);
  Command command =
      ttbulk_command(scenario.dir, {"export", scenario.uri, scenario.space, "out.csv"});

  servers.proxy().arm(Fault::hold, 1000);
  Process process(command);
  wait_until("the export has begun", [&] { return files_in(scenario.dir) > files; });
  process.signal(SIGINT);
  expect_exit(process.wait(), 130, {"interrupted"});
  servers.proxy().release();

  command.file_size_limit = 100'000;
  expect_exit(run(command), 1, {"cannot write out.csv"});
  expect_equal(scenario.dir.read("out.csv"), "older");
  CHECK(files_in(scenario.dir) == files);

  command.arguments.back() = "-";
  command.closed_stdout = true;
  expect_exit(run(command), 1, {"cannot write standard output"});
}

TEST_CASE("a value that a format cannot carry stops the export, which names one that can") {
  struct Case {
    const char* type;
    const char* lua;
    const char* file;
    const char* can;
    const char* lossy;
  };
  const Case cases[] = {
      {"any", "42", "out.csv", "--format=jsonl or msgpack can", "1,42\n"},
      {"number", "require('decimal').new('1.50')", "out.tsv", "jsonl or msgpack", "1\t1.50\n"},
      {"string", R"('a\255')", "out.jsonl", "--format=msgpack can",
       R"({"id":1,"v":{"$binary":{"base64":"Yf8=","subType":"00"}}})"
       "\n"},
      {"map", "{[7000] = 1}", "out.csv", "--format=msgpack can", "1,\"{\"\"7000\"\":1}\"\n"},
      {"map", "{['$oid'] = 'x'}", "out.jsonl", "--format=msgpack can",
       "{\"id\":1,\"v\":{\"$oid\":\"x\"}}\n"}};
  for (const Case& each : cases) {
    INFO(each.lua);
    const SpaceSpec spec{.fields = fmt::format("id:unsigned v:{}", each.type)};
    const Scenario scenario(Route::box, spec);
    scenario.on_masters(fmt::format("space:insert{{1, {}}}", each.lua));
    expect_exit(export_to(scenario, each.file), 1,
                {"cannot carry", R"(field "v")", "key [1]", each.can});
    CHECK_FALSE(scenario.dir.has(each.file));
    expect_exit(export_to(scenario, each.file, {"--lossy"}), 0);
    expect_equal(scenario.dir.read(each.file), each.lossy);

    Scenario copy(Route::box, spec);
    copy.input = "-";
    expect(copy.run({"--format=msgpack"}, exported(scenario, {"--format=msgpack"})),
           {.imported = 1});
    expect_equal(copy.deployment.packed_rows(copy.space),
                 scenario.deployment.packed_rows(scenario.space));
  }
}

TEST_CASE("fields beyond the format are never dropped silently") {
  const Scenario scenario(Route::box);
  scenario.on_masters("for id = 1, 20 do space:insert{id} end space:insert{21, 'a', 'more'}");
  expect_exit(export_to(scenario, "out.csv"), 1, {"field 3", "beyond the columns", "msgpack"});
  expect_exit(export_to(scenario, "out.jsonl"), 1, {"field 3"});
  expect_exit(export_to(scenario, "out.csv", {"--fields=id,v"}), 0);

  const Scenario bare(Route::box, {.fields = ""});
  bare.on_masters("space:insert{1, 'a'} space:insert{2, true, {1}}");
  expect_equal(exported(bare, {"--format=jsonl"}), "[1,\"a\",null]\n[2,true,[1]]\n");
}

TEST_CASE("no cell of a spreadsheet can run as a formula") {
  const Scenario scenario(Route::box, {.fields = "id:unsigned =v:string n:double?"});
  scenario.on_masters(R"(
    for id, text in ipairs{'=1+1', '+1', '-a', '@SUM(A1)', '\t=1', ' =1', 'a;=1', 'a\r\n=1', 'a=1'} do
      space:insert{id, text, id == 1 and -1.5 or id == 2 and -math.huge or nil}
    end)");
  expect_equal(exported(scenario, {"--spreadsheet"}),
               "\xef\xbb\xbfid,'=v,n\n1,'=1+1,-1.5\n2,'+1,'-Infinity\n3,'-a,\n4,'@SUM(A1),\n"
               "5,\"'\t'=1\",\n6,' =1,\n7,\"a;'=1\",\n8,\"a\r\n'=1\",\n9,a=1,\n");
  expect_exit(export_to(scenario, "out.jsonl", {"--spreadsheet"}), 2, {"writes csv"});
}

TEST_CASE("msgpack input: types, headers, rejects and damage") {
  Scenario scenario(Route::box, {.fields = "id:unsigned d:double? v:any?"});
  scenario.input = "input.msgpack";
  const std::string good = "\x92\xd1\x00\x01\x02"s + "\x93\xa1\x32\xc0\xa0";
  const std::string bad = "\x91\xff"s + "\x93\x03\xc0\xd5\x01\x00\xff"s +  // No decimal.
                          "\x93\x04\xc0\xd4\x02\x00"s +                    // No UUID.
                          "\x93\x05\xc0" + std::string(200, '\x91') + "\xc0";
  expect(scenario.import(good + bad, {"--on-error=skip"}),
         {.exit = 3,
          .imported = 2,
          .errors = 4,
          .says = {"line 3", "cannot take -1", "damaged msgpack extension"}});
  expect_equal(scenario.deployment.packed_rows(scenario.space),
               {"9201cb4000000000000000", "9302c0a0"});
  expect_equal(scenario.dir.read("success.msgpack"), good);
  expect_equal(scenario.dir.read("error.msgpack"), bad);

  expect(scenario.import("\x92\xa1v\xa2id\x92\xc3\x06", {"--set", "d=0.5"}), {.imported = 1});
  expect_equal(scenario.rows().back(), "[6,0.5,true]");
  expect(scenario.import("\x91\x07\x92\x08\xcb\x00"s),
         {.exit = 1, .imported = 1, .says = {"record 2 of input.msgpack is cut short"}});
  expect(scenario.import("\x91\x09\x92\x0a\xc1\x91\x0b"),
         {.exit = 1, .imported = 1, .says = {"record 2 of input.msgpack is no msgpack array"}});
  expect(scenario.import("1,2\n"), {.exit = 1, .says = {"is no msgpack array"}});
  expect(scenario.import(""), {});
}

}  // namespace
}  // namespace ttbulk::test
