// One table of a dump, into one space.
#include <csignal>
#include <filesystem>
#include <string>
#include <utility>

#include "dump/shell_dump.hpp"

namespace ttbulk::test {
namespace {

struct DumpScenario : Scenario {
  explicit DumpScenario(const DumpSpec& dump = {}, const SpaceSpec& spec = {},
                        Route way = Route::box)
      : Scenario(way, spec) {
    input = "dump";
    write_dump(dir, dump);
  }

  [[nodiscard]] Outcome verify(const Strings& flags = {}) const {
    return test::run(on_dump("verify", deployment, dir, Strings{space, "--exact"} + flags));
  }

  void expect_refused(const Strings& says, Here here = Here::current()) const {
    on_masters("space:replace{777}");
    expect(run({"--truncate"}), {.exit = 1, .says = says}, here);
    expect_equal(rows(), Strings{"[777]"}, here);
  }
};

#if TTBULK_MYSQL_DUMP

const Strings default_rows{R"([1,"a"])", "[2,null]", R"([3,""])"};

ROUTE_CASE("a table loads and verifies",
           routes({Route::box, Route::box_no_eval, Route::crud, Route::direct})) {
  const DumpScenario scenario({}, {}, route);
  expect(scenario.run(), {.imported = 3});
  expect_equal(scenario.rows(), default_rows);
  CHECK(scenario.verify().exit_code == 0);
  scenario.on_masters("space:delete{2}");
  CHECK(scenario.verify().exit_code == 3);
}

TEST_CASE("every compression and layout of files is read, in order") {
  Strings many(12);
  many[0] = "1\ta\n";
  many[2] = "2\t\\N\n";
  many[10] = "3\t\n";
  const Chunks partitions{{"0", Strings{"1\ta\n", ""}}, {"p 1", Strings{"2\t\\N\n3\t\n"}}};
  const std::string extension = GENERATE("tsv", "tsv.gz", "tsv.zst");
  for (const auto& [chunks, old] :
       {std::pair(chunks_of(many), false), std::pair(one_chunk("1\ta\n2\t\\N\n3\t\n"), true),
        std::pair(partitions, false)}) {
    const DumpScenario scenario(
        {.tables = {{.name = "a@b/c", .chunks = chunks}}, .extension = extension, .old = old});
    expect(scenario.run(), {.imported = 3});
    expect_equal(scenario.dir.read("success.csv"), "id,v\n1,a\n2,\n3,\"\"\n");
  }
}

TEST_CASE("the dialect and the character set are those of the metadata") {
  const DumpScenario scenario({.tables = {{.chunks = one_chunk("1,\"\xe9\\,\\\"\\n\"\r\n2,\\N\r\n"),
                                           .patch = R"({"options": {
      "fieldsTerminatedBy": ",", "fieldsEnclosedBy": "\"", "linesTerminatedBy": "\r\n"}})"}},
                               .patch = R"({"defaultCharacterSet": "latin1"})"});
  expect(scenario.run(), {.imported = 2});
  expect_equal(scenario.rows(), Strings{R"([1,"é,\"\n"])", "[2,null]"});
}

TEST_CASE("a row longer than any buffer is whole") {
  const std::string text(700'000, 'x');
  const DumpScenario scenario({.tables = {{.chunks = one_chunk("1\t" + text + "\\t\n2\tb\n")}}});
  expect(scenario.run(), {.imported = 2});
  expect_equal(scenario.rows(), Strings{"[1,\"" + text + "\\t\"]", R"([2,"b"])"});
}

TEST_CASE("a dump that is not whole is refused before the space is touched") {
  const std::string extension = GENERATE("tsv", "tsv.gz", "tsv.zst");
  // Large files are checked in another way than small ones.
  const DumpScenario scenario(
      {.tables = {{.chunks = chunks_of({"1\ta\n", numbered_rows(2, 20'000), "0\tz\n"})}},
       .extension = extension,
       .old = extension == "tsv.zst"});
  const auto file = [&](const std::string& stem) {
    return "dump/shop@item" + stem + "." + extension;
  };
  for (const std::string& name :
       Strings{"dump/@.done.json", "dump/shop@item.sql", file("@0"), file("@1"), file("@@2")}) {
    CAPTURE(name);
    const std::string bytes = scenario.dir.read(name);
    scenario.dir.remove(name);
    scenario.expect_refused({name.substr(5), "missing"});
    scenario.dir.write(name, bytes.substr(0, bytes.size() - 4));
    scenario.expect_refused({name.substr(5)});
    scenario.dir.write(name, bytes);
  }
  scenario.dir.remove(file("@1") + ".idx");
  expect(scenario.run({"--truncate"}), {.imported = 20'002});
}

TEST_CASE("totals that the rows do not meet fail the run") {
  const DumpScenario scenario;
  scenario.dir.write("dump/@.done.json", R"({"tableDataBytes": {"shop": {"item": 99}}})");
  scenario.expect_refused({"12 bytes", "99"});
  scenario.dir.write("dump/@.done.json", R"({"tableRows": {"shop": {"item": 4}}})");
  expect(scenario.run(), {.exit = 1, .imported = 3, .says = {"3 rows", "written with 4"}});
}

TEST_CASE("metadata that is not understood is refused") {
  const auto refused = [](const char* dump, const char* table, const char* says) {
    DumpScenario({.tables = {{.patch = table}}, .patch = dump}).expect_refused({says});
  };
  refused(R"({"version": "3.0.0"})", "{}", "3.0.0");
  refused(R"({"capabilities": [{"id": "teleport"}]})", "{}", "teleport");
  refused(R"({"basenames": {"shop": "../shop"}})", "{}", "not a plain file name");
  refused(R"({"schemas": 7})", "{}", "wrong type");
  refused("{}", R"({"extension": "/../tsv"})", "not a plain file name");
  refused("{}", R"({"compression": "lz4"})", "lz4");
  refused("{}", R"({"options": {"decodeColumns": {"v": "ROT13"}}})", "ROT13");
  refused("{}", R"({"options": {"columns": ["id", "w"]}})", "no column \"w\"");
  refused("{}", R"({"options": {"defaultCharacterSet": "swe7"}})", "swe7");
}

TEST_CASE("a dump is followed into the directory that it points to") {
  const DumpScenario scenario;
  std::filesystem::rename(scenario.dir.path("dump"), scenario.dir.path("inner"));
  std::filesystem::create_directory(scenario.dir.path("dump"));
  std::filesystem::rename(scenario.dir.path("inner"), scenario.dir.path("dump/inner"));
  scenario.dir.write("dump/@.json", R"({"redirectedDumpDir": "inner"})");
  expect(scenario.run(), {.imported = 3});
  expect_equal(scenario.rows(), default_rows);
}

TEST_CASE("--table may be left out where the choice is plain") {
  const DumpScenario scenario;
  const auto holding = [](const std::string& schema, const std::string& name,
                          const std::string& id) {
    return DumpTable{.name = name, .chunks = one_chunk(id + "\tx\n"), .schema = schema};
  };
  DumpSpec dump{
      .tables = {holding("a", "t", "1"), holding("b", "t", "2"), holding("b", "u.v", "3")}};
  write_dump(scenario.dir, dump);
  expect(scenario.run(), {.exit = 2, .says = {"--table", R"("a.t", "b.t", "b.u.v")"}});
  expect(scenario.run({"--table=t"}), {.exit = 2, .says = {R"("a.t", "b.t")"}});
  expect(scenario.run({"--table=b.u.w"}), {.exit = 2, .says = {"no table \"b.u.w\""}});
  expect(scenario.run({"--schema=c"}), {.exit = 2, .says = {"no schema \"c\""}});
  expect(scenario.run({"--schema=a"}), {.imported = 1});
  expect(scenario.run({"--table=b.t"}), {.imported = 1});
  expect(scenario.run({"--table=u.v"}), {.imported = 1});
  dump.tables.push_back(holding("b", scenario.space, "4"));
  write_dump(scenario.dir, dump);
  expect(scenario.run(), {.imported = 1});
  CHECK(scenario.count() == 4);
}

ROUTE_CASE("--create takes types, nulls and the key from the DDL",
           routes({Route::box, Route::direct})) {
  const std::string wide = "-1234567890123456789012345678901234.567890123456789012345678901234";
  DumpScenario scenario(
      {.tables = {{.ddl =
                       R"(`n` bigint unsigned NOT NULL, `k` char(2) NOT NULL, `z` int(4) zerofill,
          `twice` int GENERATED ALWAYS AS (`z` * 2) VIRTUAL, `b` bit(9), `d` decimal(9,3),
          `w` decimal(64,30), `f` double, `e` enum('','x'), `s` set('p','q'), `j` json, `t` time,
          `y` year, `raw` blob, PRIMARY KEY (`k`,`n`))",
                   .columns = {"n", "k", "z", "b", "d", "w", "f", "e", "s", "j", "t", "y", "raw"},
                   .chunks = one_chunk(
                       "18446744073709551615\t01\t0042\tAQI=\t1.230\t" + wide +
                       "\t1e100\t\tp,q\t{\"a\": [1, \"\\\\\"\"]}\t-838:59:59\t0000\tYQBi\n"),
                   .patch = R"({"options": {"decodeColumns":
                       {"b": "FROM_BASE64", "raw": "FROM_BASE64"}}})"}}},
      {}, route);
  scenario.space = new_name();
  expect(scenario.run({"--create"}), {.imported = 1, .says = {"generated column, \"twice\""}});
  const std::string format =
      scenario.deployment.master().eval("local space, words = box.space." + scenario.space + R"(, {}
      for _, field in ipairs(space:format()) do
          if field.name ~= 'bucket_id' and field.name ~= 'f' then
              table.insert(words, field.name .. ':' .. field.type .. (field.is_nullable and '?' or ''))
          end
      end
      for _, part in ipairs(space.index[0].parts) do table.insert(words, part.fieldno) end
      return table.concat(words, ' '))");
  CHECK_THAT(format, Catch::Contains(
                         "n:unsigned k:string z:unsigned? b:unsigned? d:decimal? w:string? "
                         "e:string? s:string? j:any? t:string? y:unsigned? raw:varbinary? 2 1"));
  const std::string row = scenario.rows().at(0);
  CHECK_THAT(row, Catch::StartsWith(R"([18446744073709551615,"01",42,258,1.230,")" + wide +
                                    R"(",1e+100,"","p,q",{"a":[1,"\""]},"-838:59:59",0,)"));
  CHECK_THAT(scenario.deployment.packed_rows(scenario.space).at(0), Catch::Contains("c403610062"));
  CHECK(scenario.verify().exit_code == 0);
}

TEST_CASE("columns go by name into fields of other types") {
  const DumpScenario scenario(
      {.tables = {{.ddl = "`flag` bit(1), `id` int, `note` blob, `price` decimal(50,2)",
                   .columns = {"flag", "id", "note", "price"},
                   .chunks = one_chunk("01\t7\t6869\t2.50\n"),
                   .patch =
                       R"({"options": {"decodeColumns": {"flag": "UNHEX", "note": "UNHEX"}}})"}}},
      {.fields = "id:unsigned price:decimal note:string flag:boolean"});
  expect(scenario.run(), {.imported = 1});
  expect_equal(scenario.rows(), Strings{R"([7,2.50,"hi",true])"});
}

TEST_CASE("a dump without DDL loads into a space, or makes one") {
  DumpScenario scenario({.tables = {{.ddl = "", .patch = R"({"primaryIndex": ["id"]})"}}});
  expect(scenario.run(), {.imported = 3});
  expect_equal(scenario.rows(), default_rows);
  scenario.space = new_name();
  expect(scenario.run({"--create"}), {.imported = 3});
  expect_equal(scenario.rows(), default_rows);
}

TEST_CASE("the bytes of a BIT without DDL are not taken for digits") {
  const DumpScenario scenario(
      {.tables = {{.ddl = "",
                   .columns = {"id", "bits"},
                   .chunks = one_chunk("1\tMQ==\n"),
                   .patch = R"({"options": {"decodeColumns": {"bits": "FROM_BASE64"}}})"}}},
      {.fields = "id:unsigned bits:unsigned"});
  const Result refused = scenario.run();
  CHECK(refused.exit_code == 1);
  CHECK_THAT(refused.err, Catch::Contains(R"(column "bits" is binary)"));
  CHECK(scenario.rows().empty());
  expect(scenario.run({"--fields=bits:unsigned"}), {.imported = 1});
  expect_equal(scenario.rows(), Strings{"[1,1]"});
}

DumpSpec with_dates(const std::string& rows, const std::string& patch = "{}") {
  return {.tables = {{.ddl = "`id` int PRIMARY KEY, `at` timestamp NOT NULL, `local` datetime",
                      .columns = {"id", "at", "local"},
                      .chunks = one_chunk(rows)}},
          .patch = patch};
}

TEST_CASE("a TIMESTAMP is in the dump's zone, and a DATETIME in the user's") {
  const std::string row = "1\t1970-01-02 00:00:00\t1970-01-02 00:00:00\n";
  const SpaceSpec seconds{.fields = "id:unsigned at:integer? local:integer?"};
  const DumpScenario utc(with_dates(row), seconds);
  expect(utc.run({"--timezone=+01:00"}), {.imported = 1});
  expect_equal(utc.rows(), Strings{"[1,86400,82800]"});
  expect(utc.run({"--timezone=+01:00", "--fields=at:date:>ms", "--operation=replace"}),
         {.imported = 1});
  expect_equal(utc.rows(), Strings{"[1,86400000,82800]"});

  const DumpScenario unknown(with_dates(row, R"({"tzUtc": false})"), seconds);
  expect(unknown.run(), {.exit = 2, .says = {"tzUtc", "--timezone"}});
  expect(unknown.run({"--timezone=+01:00"}), {.imported = 1});
  expect_equal(unknown.rows(), Strings{"[1,82800,82800]"});
}

TEST_CASE("a zero date rejects its row, and a resume can store it as null") {
  const DumpSpec dump = with_dates("1\t0000-00-00 00:00:00\t\\N\n2\t2001-01-01 00:00:00\t\\N\n");
  DumpScenario scenario(dump, {.fields = "id:unsigned at:string? local:string?"});
  expect(scenario.run({"--on-error=skip"}),
         {.exit = 3, .imported = 1, .errors = 1, .says = {"\"at\"", "--zero-dates-as-null"}});
  expect_equal(
      scenario.dir.read("error.csv"),
      "ttbulk_types=integer datetime:@UTC datetime?\nid,at,local\n1,0000-00-00 00:00:00,\n");
  expect(scenario.run({"--progress", "--zero-dates-as-null"}), {.imported = 1, .ignored = 1});
  expect_equal(scenario.rows().at(0), "[1,null,null]");

  scenario.space = new_name();
  expect(scenario.run({"--create", "--zero-dates-as-null"}), {.imported = 2});
  CHECK(scenario.verify({"--zero-dates-as-null"}).exit_code == 0);
}

ROUTE_CASE("a table is limited, killed and resumed", routes({Route::box, Route::crud})) {
  const DumpScenario scenario(
      {.tables = {{.chunks = chunks_of({numbered_rows(0, 300), numbered_rows(300, 5700)})}},
       .extension = "tsv.zst"},
      {}, route);
  expect(scenario.run({"--limit=400"}), {.imported = 400});
  Process process(scenario.command({"--progress", "--rate-limit=500"}));
  wait_until("more rows are stored", [&] { return scenario.count() > 400 || !process.running(); });
  CHECK(process.kill().signal == SIGKILL);
  expect(scenario.run({"--progress"}), {.imported = any, .ignored = any});
  CHECK(scenario.count() == 6000);
  CHECK(scenario.verify().exit_code == 0);
}

#else

TEST_CASE("a build without dumps says so") {
  const DumpScenario scenario;
  scenario.expect_refused({"TTBULK_MYSQL_DUMP"});
  CHECK(scenario.verify().exit_code == 1);
}

#endif

}  // namespace
}  // namespace ttbulk::test
