// --config, and the nightly job of examples/ that uses it.
#include "shipping/harness.hpp"

namespace ttbulk::test {
namespace {

Result with_config(const Scenario& scenario, const std::string& toml, const Strings& words) {
  scenario.dir.write("job.toml", toml);
  return Result(run(ttbulk_command(scenario.dir, words + Strings{"--config", "job.toml"})));
}

std::string arguments_of(const Scenario& scenario) {
  return "arguments = ['" + scenario.uri + "', 'input.csv', '" + scenario.space + "']\n";
}

TEST_CASE("a config file holds flags and arguments, for each command") {
  const Scenario scenario;
  scenario.dir.write("input.csv", "# note\n1\tx\n2\ty\nbad\tz\n");
  const std::string toml = arguments_of(scenario) + R"(
    delimiter = "\t"  # An escape, and a comment.
    comment = "#"
    header = false
    set = ['v=a, "b" # c\d']
    match = "id=1"
    quiet = false
    verbose = true
    [import]
    max-errors = 1
    rate-limit = 1e6
    json = true
    progress = "job.json"
    [verify]
    limit = 2
    exact = true
  )";
  expect(with_config(scenario, toml, {"import"}), {.exit = 3, .imported = 2, .errors = 1});
  expect_equal(scenario.rows(), {R"([1,"a, \"b\" # c\\d"])", R"([2,"a, \"b\" # c\\d"])"});
  CHECK(scenario.dir.has("job.json"));
  expect(with_config(scenario, toml, {"verify"}), {.says = {"equal:                 2"}});
  const Result exported = with_config(scenario, "fields = ['id']\nheader = true\n",
                                      {"export", scenario.uri, scenario.space, "-"});
  CHECK(exported.out == "id\n1\n2\n");
}

TEST_CASE("the command line overrides a config file") {
  const Scenario scenario;
  scenario.dir.write("input.csv", "1,a\n");
  scenario.dir.write("other.csv", "2,b\n3,c\n4,d\n");
  const std::string toml = arguments_of(scenario) +
                           "limit = 1\nquiet = true\ndry-run = true\njson = true\n"
                           "username = 'nobody'\npassword = 'wrong'\n";
  expect(with_config(scenario, toml,
                     {"import", scenario.uri, "other.csv", scenario.space, "--limit=2", "--verbose",
                      "--dry-run=false"}),
         {.imported = 2, .says = {"the space has"}});
  expect_equal(scenario.rows(), {R"([2,"b"])", R"([3,"c"])"});
}

TEST_CASE("a mistake in a config file is named, and its values are not") {
  const Scenario scenario;
  scenario.dir.write("input.csv", "1,a\n");
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"pasword = 's3cret'",
       R"(job.toml, line 2: import has no key "pasword"; did you mean "pass)"},
      {"on_error = 'skip'", R"(did you mean "on-error"?)"},
      {"exact = true", "it belongs under [verify]"},
      {"[improt]\nlimit = 1", R"(did you mean "import"?)"},
      {"password = s3cret", "line 2: this is not TOML"},
      {"password = 's3cret", "line 2: this is not TOML"},
      {"password = ['s3cret', 's3cret']", "takes one value"},
      {"password = 2024-01-01", "takes text in quotes"},
      {"password = 's3cret'\npassword-file = 'p'", "excludes"},
      {"batch-size = 0", "--batch-size: expected a number"},
  };
  for (const auto& [line, message] : mistakes) {
    const Result result = with_config(scenario, arguments_of(scenario) + line + "\n", {"import"});
    expect(result, {.exit = 2, .says = {message}});
    CHECK_THAT(result.out + result.err, !Catch::Contains("s3cret"));
  }
  expect(scenario.run({"--config=missing.toml"}), {.exit = 2, .says = {"missing.toml"}});
  CHECK(scenario.count() == 0);
}

// A file of examples/nightly, with its places moved into the playground.
std::string nightly(const Playground& playground, const std::string& name) {
  std::string text = playground.aimed(read_file(kSource + "examples/nightly/" + name));
  for (const char* folder : {"/etc/ttbulk", "/srv/feeds", "/var/lib/ttbulk"}) {
    text = replaced(text, folder, playground.dir.path());
  }
  text = replaced(replaced(text, "/usr/bin/ttbulk", TTBULK_BINARY), "\"loader\"", "\"demo\"");
  playground.dir.write(name, text);
  playground.dir.write("password", "demo\n");
  return text;
}

TEST_CASE("the nightly crontab line mails only trouble, and a bad file costs no rows") {
  const Playground playground;
  nightly(playground, "products.toml");
  const std::string job = matches(nightly(playground, "crontab"), "\n(?:[*0-9]+ ){5}(.*)").at(0);
  REQUIRE(!job.contains('%'));  // To cron it is a line break.
  const auto mail_after = [&](const std::string& rows) {
    playground.dir.write("products.csv", "id,name,price,in_stock\n" + rows);
    return playground.shell("exec 2>&1; unset TT_CLI_USERNAME TT_CLI_PASSWORD; " + job, "sh").out;
  };
  const std::string ids =
      "return table.concat(box.space.products:pairs():map(function(row) return row.id end)"
      ":totable(), ' ')";

  CHECK(mail_after("1,a,1,yes\n2,b,2,no\n").empty());
  CHECK(playground.eval(ids) == "1 2");
  expect_within(mail_after("2,b,2,no\n3,c,ask us,no\n4,d,4,no\n"),
                {"line 3", "ask us", "refreshed, without the rejected rows"});
  CHECK(playground.eval(ids) == "2 4");
  std::string broken = "5,e,5,no\n";
  for (int row = 0; row < 11; ++row) {
    broken += "x,f,6,no\n";
  }
  expect_within(mail_after(broken), {"FAILED"});
  CHECK(playground.eval(ids) == "2 4");
  CHECK(mail_after("7,g,7,no\n").empty());
  CHECK(playground.eval(ids) == "7");
  CHECK(matches(playground.dir.read("runs.jsonl"), R"("exitCode":(\d+))") ==
        Strings{"0", "3", "1", "0"});
  CHECK(playground.shell("ttbulk verify --config products.toml --exact").exit_code == 0);
}

TEST_CASE("the nightly service's command works, and systemd accepts the units") {
  const Playground playground;
  nightly(playground, "products.toml");
  nightly(playground, "ttbulk-products.timer");
  const std::string service = nightly(playground, "ttbulk-products.service");
  const Result result(playground.shell(matches(service, "\nExecStart=(.*)").at(0)));
  expect(result, {.imported = 5});
  CHECK(result.err.empty());
  if (has_program("systemd-analyze")) {
    const Outcome verified = playground.shell("systemd-analyze verify ./ttbulk-products.*");
    CHECK(verified.exit_code == 0);
    CHECK_THAT(verified.err, !Catch::Contains("ttbulk-products"));
  }
}

}  // namespace
}  // namespace ttbulk::test
