// The command line, the four files and the terminal. None of this depends on the route.
#include <fmt/core.h>

#include <filesystem>

#include "expect.hpp"
#include "support/dataset.hpp"

namespace ttbulk::test {
namespace {

const std::string skip = "--on-error=skip";
const Strings two_rows{R"([1,"a"])", R"([2,"b"])"};

Result ttbulk(const Scenario& scenario, const Strings& arguments, std::string_view input = "") {
  return Result(run(ttbulk_command(scenario.dir, arguments), input));
}

TEST_CASE("every form of the command line names the same job") {
  const std::vector<Strings> forms{
      {"import", "{0}", "in.csv", "{1}"},
      {"crud", "import", "{0}", "in.csv", "{1}"},
      {"import", "{0}", "in.csv:{1}"},
      {"import", "{0}", "-", "{1}"},
      {"import", "{0}", ":{1}"},
      {"import", "{0}", "-:{1}"},
      {"import", "{0}", "a:b.csv:{1}"},
      {"import", "{0}", "one.csv", "two.csv", "{1}"},
      {"import", "--progress", "--format=csv", "{0}", "in.csv", "{1}"},
      {"import", "--progress", "{0}", "in.csv", "{1}"},
  };
  for (Strings form : forms) {
    const Scenario scenario;
    scenario.dir.write("in.csv", "1,a\n2,b\n");
    scenario.dir.write("a:b.csv", "1,a\n2,b\n");
    scenario.dir.write("one.csv", "1,a");
    scenario.dir.write("two.csv", "2,b\n");
    for (std::string& word : form) {
      word = fmt::format(fmt::runtime(word), scenario.uri, scenario.space);
    }
    CAPTURE(form);
    expect(ttbulk(scenario, form + Strings{"--json"}, "1,a\n2,b\n"), {.imported = 2});
    expect_equal(scenario.rows(), two_rows);
  }
}

TEST_CASE("a usage error exits with 2, names the flag and touches nothing") {
  const Scenario scenario;
  for (const std::string flag :
       {"--format=xls", "--operation=upsert", "--on-error=maybe", "--on-exist=maybe",
        "--batch-size=0", "--batch-size=-1", "--route=air", "--bucket-id=guess", "--delimiter=ab",
        "--part=0/4", "--part=5/4", "--part=half", "--max-errors=lots", "--max-errors=120%",
        "--rate-limit=-5", "--timeout=-1", "--in-doubt=guess", "--sharding-func=md5",
        "--frobnicate"}) {
    expect(scenario.import("1,a\n", {flag}), {.exit = 2, .says = {flag.substr(0, flag.find('='))}});
  }
  expect(ttbulk(scenario, {"import", scenario.uri}), {.exit = 2});
  expect(ttbulk(scenario, {"import", scenario.uri, scenario.input}),
         {.exit = 2, .says = {"space"}});
  expect(ttbulk(scenario, {"import", "host:port", scenario.input, "s"}),
         {.exit = 2, .says = {"URI"}});
  expect(ttbulk(scenario, {}), {.exit = 2, .says = {"import"}});
  CHECK(scenario.count() == 0);
  CHECK_FALSE(scenario.dir.has("progress.json"));

  expect(ttbulk(scenario, {"--version"}), {.says = {"ttbulk"}});
  expect(ttbulk(scenario, {"import", "--help"}), {.says = {"--progress", "--on-exist"}});
}

TEST_CASE("the files hold the header, then the records' own bytes") {
  const Scenario scenario;
  const Result result = scenario.import(
      "\"id\",v\r\n1,\"a\r\nb\"\r\nx,\"c\"\r\n 2 ,d\r\n1,\"e\"\"\"\r\n3,\"f\"junk\r\n",
      {skip, "--header"});
  expect(result, {.exit = 3, .imported = 2, .errors = 3});
  expect_equal({result.summary.read, result.summary.parsed, result.summary.parse_errors},
               {5, 4, 1});
  expect_equal(scenario.dir.read("success.csv"), "\"id\",v\r\n1,\"a\r\nb\"\r\n 2 ,d\r\n");
  expect_equal(scenario.dir.read("error.csv"),
               "\"id\",v\r\nx,\"c\"\r\n1,\"e\"\"\"\r\n3,\"f\"junk\r\n");
  expect_equal(scenario.progress("retryPositions"), "[4,6,7]");
  expect_equal(scenario.progress("lastPosition"), "7");
  expect_within(scenario.dir.read("import.log"), {"\"id\"", "\"x\"", "unsigned"});

  // The log grows; the other files are rewritten.
  expect(scenario.import("5,g\ny,h\n", {skip}), {.exit = 3, .imported = 1, .errors = 1});
  expect_equal(scenario.dir.read("success.csv"), "5,g\n");
  expect_equal(scenario.dir.read("error.csv"), "y,h\n");
  expect_equal(scenario.logged_lines(), {4, 6, 7, 2});
}

TEST_CASE("flags name the files and their place") {
  const std::vector<std::pair<Strings, Strings>> cases{
      {{"--success=good", "--error=bad", "--log=why"},
       {"bad.csv", "good.csv", "progress.json", "why.log"}},
      {{"--success=good.csv", "--error=bad.csv", "--log=why.log"},
       {"bad.csv", "good.csv", "progress.json", "why.log"}},
      {{"--no-success", "--progress=job.json"}, {"error.csv", "import.log", "job.json"}},
      {{"--no-success", "--progress", "job.json"}, {"error.csv", "import.log", "job.json"}},
      {{"--state-dir=a/b"},
       {"a/b/error.csv", "a/b/import.log", "a/b/progress.json", "a/b/success.csv"}},
  };
  for (const auto& [flags, expected] : cases) {
    const Scenario scenario;
    expect(scenario.import("1,a\nx,b\n", flags), {.exit = 1, .imported = 1, .errors = 1});
    scenario.dir.remove(scenario.input);
    Strings found;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(scenario.dir.path())) {
      if (entry.is_regular_file()) {
        found.push_back(entry.path().lexically_relative(scenario.dir.path()));
      }
    }
    std::sort(found.begin(), found.end());
    expect_equal(found, expected);
  }
}

TEST_CASE("the error file can be mended and imported under the default names") {
  Scenario scenario;
  expect(scenario.import("v,id\na,1\nb,two\nc,three\n", {skip}),
         {.exit = 3, .imported = 1, .errors = 2});
  const std::string mended = "v,id\nb,2\nc,three\n";
  scenario.input = "error.csv";
  expect(scenario.import(mended, {skip}), {.exit = 3, .imported = 1, .errors = 1});
  expect_equal(scenario.rows(), two_rows);
  expect_equal(scenario.dir.read("error.csv"), mended);
}

TEST_CASE("no output overwrites an input that has another name") {
  Scenario scenario;
  const std::string csv = "1,a\n2,b\n";
  scenario.dir.write("success.csv", csv);
  Command command;
  SECTION("a link") {
    std::filesystem::create_symlink("success.csv", scenario.dir.path(scenario.input));
    command = scenario.command({"--operation=replace"});
  }
  SECTION("stdin") {
    scenario.dir.write("success.csv", csv + "x,c\n");
    scenario.input = "-";
    command = scenario.command({skip});
    command.input_file = scenario.dir.path("success.csv");
  }
  const std::string before = scenario.dir.read("success.csv");
  CHECK(Result(run(command)).summary.imported == 2);
  expect_equal(scenario.dir.read("success.csv"), before);
}

TEST_CASE("a run that fails before its first row leaves earlier files alone") {
  Scenario scenario;
  expect(scenario.import("1,a\nx,b\n"), {.exit = 1, .imported = 1, .errors = 1});
  const std::string progress = scenario.dir.read("progress.json");
  std::string cause;
  SECTION("no such space") { cause = scenario.space = "nowhere"; }
  SECTION("no such file") { cause = scenario.input = "missing.csv"; }
  SECTION("an empty directory") {
    std::filesystem::create_directory(scenario.dir.path("folder"));
    cause = scenario.input = "folder";
  }
  SECTION("a wrong password") {
    scenario.uri = "loader:wrong@" + scenario.deployment.entry().address();
    cause = "loader";
  }
  expect(scenario.run({skip}), {.exit = 1, .says = {cause}});
  expect_equal(scenario.dir.read("success.csv"), "1,a\n");
  expect_equal(scenario.dir.read("error.csv"), "x,b\n");
  expect_equal(scenario.dir.read("progress.json"), progress);
}

TEST_CASE("control characters never reach the log or the terminal") {
  const Scenario scenario;
  const Result result = scenario.import("\x1b[2J\a,\"b\nline position: 99\"\n", {"--verbose"});
  expect(result, {.exit = 1, .errors = 1});
  expect_equal(scenario.logged_lines(), {1});
  CHECK((scenario.dir.read("import.log") + result.err).find_first_of("\x1b\a") ==
        std::string::npos);
}

TEST_CASE("--quiet, --verbose and --json") {
  const Scenario scenario;
  scenario.dir.write("good.csv", "1,a\n");
  scenario.dir.write("bad.csv", "x,a\n");
  const auto import = [&](const std::string& file, const Strings& flags) {
    return ttbulk(
        scenario,
        Strings{"import", scenario.uri, file, scenario.space, "--operation=replace"} + flags);
  };
  const Result quiet = import("good.csv", {"--quiet"});
  expect(quiet, {});
  expect_equal(quiet.out + quiet.err, "");

  const Result normal = import("good.csv", {});
  CHECK(normal.err.find_first_of("\r\x1b") == std::string::npos);
  CHECK(import("good.csv", {"--verbose"}).err.size() > normal.err.size());

  const Result json = import("good.csv", {"--json"});
  CHECK(std::stod(json_at(json.out, "/seconds")) > 0);
  CHECK(std::stod(json_at(json.out, "/rowsPerSecond")) > 0);
  CHECK(json.summary.error.empty());
  expect(import("bad.csv", {"--quiet"}), {.exit = 1, .says = {"line 1"}});
  expect_within(import("missing.csv", {"--json"}).summary.error, {"missing.csv"});
}

TEST_CASE("a terminal shows live progress, in no colour under NO_COLOR") {
  const Scenario scenario;
  scenario.dir.write(scenario.input, Dataset({.rows = 1000}).csv);
  const std::string line = fmt::format("'{}' import {} {} {} --rate-limit=1000", TTBULK_BINARY,
                                       scenario.uri, scenario.input, scenario.space);
  Process terminal({.arguments = {"script", "--quiet", "--return", "--command", line, "/dev/null"},
                    .directory = scenario.dir.path(),
                    .environment = {"NO_COLOR=1", "TERM=xterm"}});
  const Result result(terminal.wait());
  expect(result, {.says = {"rows/s", "%", "IMPORT SUMMARY"}});
  CHECK(!result.out.contains("\x1b[3"));
  CHECK(scenario.count() == 1000);
}

}  // namespace
}  // namespace ttbulk::test
