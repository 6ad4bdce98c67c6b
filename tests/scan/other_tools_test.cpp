#include <filesystem>

#include "scan/harness.hpp"
#include "support/postgres_server.hpp"

// The recipes of docs/export.md.
namespace ttbulk::test {
namespace {

// The folder that holds `program` on PATH. Empty if none does.
std::string folder_of(const std::string& program) {
  const Outcome found = run({.arguments = {"sh", "-c", R"(command -v "$0")", program}});
  if (found.exit_code != 0) {
    report_skipped(fmt::format("loading an export with {}, which is not installed", program));
    return {};
  }
  return std::filesystem::canonical(lines_of(found.out).back()).parent_path();
}

void fill(const Scenario& scenario) {
  scenario.dir.write("input.jsonl", R"(
{"id":1,"name":"a,\"b\"\n\\.","price":12345678901234567890.50,"big":9007199254740993,"ok":true,"ref":"f6423bdf-b49e-4913-b361-0740c9702e4b","tags":["x",1],"ratio":0.1}
{"id":2,"name":"","ratio":{"$numberDouble":"-Infinity"}}
{"id":3}
)");
  expect(
      Result(ttbulk(scenario, {"import", scenario.uri, "input.jsonl", scenario.space, "--json"})),
      {.imported = 3});
}

const SpaceSpec& goods() {
  static const SpaceSpec spec{.fields =
                                  "id:unsigned name:string? price:decimal? big:integer? "
                                  "ok:boolean? ref:uuid? tags:array? ratio:double?"};
  return spec;
}

TEST_CASE("PostgreSQL's \\copy loads CSV and TSV as they are") {
  if (!PostgresServer::available()) {
    return;
  }
  const PostgresServer postgres;
  const auto copied = [&](const Scenario& scenario, const std::string& file, const Strings& flags,
                          const std::string& columns, const std::string& options) {
    expect_exit(export_to(scenario, file, flags), 0);
    expect_exit(postgres.psql(fmt::format("drop table if exists t; create table t ({})", columns)),
                0);
    expect_exit(
        postgres.psql(fmt::format("\\copy t from '{}' ({})", scenario.dir.path(file), options)), 0);
    return postgres.psql("table t").out;
  };

  const Scenario scenario(Route::box, goods());
  fill(scenario);
  const std::string columns =
      "id bigint, name text, price numeric, big bigint, ok boolean, ref uuid, tags jsonb, "
      "ratio float8";
  const std::string_view rows =
      "1|a,\"b\"\n\\.|12345678901234567890.50|9007199254740993|t|"
      "f6423bdf-b49e-4913-b361-0740c9702e4b|[\"x\", 1]|0.1\n"
      "2||NULL|NULL|NULL|NULL|NULL|-Infinity\n3|NULL|NULL|NULL|NULL|NULL|NULL|NULL\n";
  expect_equal(copied(scenario, "t.csv", {"--header"}, columns, "format csv, header"), rows);
  expect_equal(copied(scenario, "t.tsv", {}, columns, "format csv, delimiter E'\\t'"), rows);

  const Scenario blobs(Route::box, {.fields = "id:unsigned v:varbinary"});
  expect(blobs.import("1,00ff5c\n", {"--fields=id,v:varbinary:hex"}), {.imported = 1});
  expect_equal(copied(blobs, "t.csv", {"--lossy"}, "id int, v bytea", "format csv"),
               "1|\\x00ff5c\n");

  if (scenario.deployment.master().version_at_least(2, 10)) {
    const Scenario times(Route::box, {.fields = "id:unsigned at:datetime span:interval"});
    expect(times.import("1,2021-06-15T09:30:00.25+02:00,P1Y2M-3DT4.5S\n"), {.imported = 1});
    expect_equal(copied(times, "t.csv", {}, "id int, at timestamptz, span interval", "format csv"),
                 "1|2021-06-15 07:30:00.25+00|1 year 2 mons -3 days +00:00:04.5\n");
  }
}

TEST_CASE("mongoimport loads JSON Lines as they are") {
  const std::string server = folder_of("mongod");
  const std::string tools = folder_of("mongoimport");
  if (server.empty() || tools.empty()) {
    return;
  }
  const TempDir data;
  const Port port;
  Process mongod(
      {.arguments = {server + "/mongod", "--dbpath", data.path(), "--bind_ip", "127.0.0.1",
                     "--port", std::to_string(port.number()), "--nounixsocket"}});
  wait_until("MongoDB listens",
             [&] { return connect_to_port(port.number()) || !mongod.running(); });
  INFO(mongod.out());
  REQUIRE(mongod.running());

  const Scenario scenario(Route::box, goods());
  fill(scenario);
  expect_exit(export_to(scenario, "t.jsonl"), 0);
  const Strings where{"--host", port.address(), "--db=test", "--collection=t"};
  expect_exit(
      run({.arguments =
               Strings{tools + "/mongoimport", "--file", scenario.dir.path("t.jsonl")} + where}),
      0, {"3 document(s) imported"});

  const Outcome documents =
      run({.arguments = Strings{tools + "/mongoexport", "--jsonFormat=canonical"} + where});
  expect_exit(documents, 0, {R"("big":{"$numberLong":"9007199254740993"})"});
  scenario.dir.write("back.jsonl", documents.out);
  expect_report(ttbulk(scenario, {"verify", scenario.uri, "back.jsonl", scenario.space, "--exact"}),
                0, {}, "equal: 3");
}

}  // namespace
}  // namespace ttbulk::test
