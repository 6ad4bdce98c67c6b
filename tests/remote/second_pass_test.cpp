// Runs that read their input more than once.
#include "remote/harness.hpp"

namespace ttbulk::test {
namespace {

// Over a mebibyte, so that the passes are compared piece by piece.
constexpr long kRows = 80'000;

const std::string& csv_with_header() {
  static const std::string csv = "id,v\n" + numbered_csv(1, kRows);
  return csv;
}

TEST_CASE("--create designs a space from a URL, whole or up to --limit") {
  const WebServer server([](const WebRequest&) { return WebReply{csv_with_header()}; });
  for (const long rows : {kRows, 7L}) {
    RemoteScenario scenario(server.url());
    scenario.space += "_created";
    expect(scenario.load({"--create", "--verify", fmt::format("--limit={}", rows)}),
           {.imported = rows});
    expect_equal(scenario.rows(), numbered_rows(rows));
  }
}

TEST_CASE("a second pass takes no byte of another version, even with no validator") {
  const std::string change = GENERATE("first row", "last row", "longer", "shorter");
  std::string later = csv_with_header();
  if (change.ends_with("row")) {
    later[change == "first row" ? later.find("value") : later.rfind("value")] = 'V';
  } else {
    later = "id,v\n" + numbered_csv(1, change == "longer" ? kRows + 1 : kRows - 1);
  }
  // The design looks at the top, and then reads it all.
  const WebServer server([&](const WebRequest& request) {
    return WebReply{.body = request.number < 2 ? csv_with_header() : later,
                    .framing = WebReply::Framing::chunks};
  });
  RemoteScenario scenario(server.url());
  scenario.space += "_created";
  CAPTURE(change);
  expect(scenario.load({"--create"}), {.exit = 1, .imported = any, .says = {"it changed"}});
  if (scenario.deployment.sum("return box.space[" + lua_string(scenario.space) + "] and 1 or 0") !=
      0) {
    expect_equal(scenario.rows(), numbered_rows(std::min(scenario.count(), kRows)));
  }
}

TEST_CASE("a look ahead that meets another version stops the run") {
  // Only the last row shows which of the two numbers is the day.
  std::string csv;
  for (long id = 1; id < 20'000; ++id) {
    csv += fmt::format("{},01/02/2024\n", id);
  }
  const bool changes = GENERATE(false, true);
  const WebServer server([&](const WebRequest& request) {
    return WebReply{.body = csv + "20000,13/02/2024\n",
                    .headers = {fmt::format("ETag: \"{}\"", changes ? request.number : 0)}};
  });
  const RemoteScenario scenario(server.url(), {}, {.fields = "id:unsigned v:unsigned"});
  const Result result = scenario.load({"--fields=id,v:date"});
  if (changes) {
    expect(result, {.exit = 1, .says = {"it changed"}});
  } else {
    expect(result, {.imported = 20'000});
    CHECK(scenario.rows().front() == "[1,1706745600]");
  }
}

TEST_CASE("--truncate leaves the space alone if the download fails") {
  const WebServer server(
      [](const WebRequest&) { return WebReply{.body = numbered_csv(1, 100), .cut_at = 500}; });
  const RemoteScenario scenario(server.url());
  scenario.on_masters("space:insert{7, 'kept'}");
  expect(scenario.load({"--truncate"}), {.exit = 1, .says = {"gave up"}});
  expect_equal(scenario.rows(), {"[7,\"kept\"]"});
}

}  // namespace
}  // namespace ttbulk::test
