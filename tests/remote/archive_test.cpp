// Compressed files, whose checksum comes after their rows.
#include "remote/harness.hpp"

namespace ttbulk::test {
namespace {

TEST_CASE("a damaged archive is refused before any file's rows are written") {
  const std::string program = GENERATE("gzip", "zstd");
  const std::string whole = run({.arguments = {program}}, numbered_csv(2, 20'000)).out;
  std::string altered = whole;
  altered[whole.size() - (program == "gzip" ? 6 : 2)] ^= 1;
  RemoteScenario scenario("part*");
  scenario.dir.write("part1.csv", numbered_csv(1, 1));
  for (const std::string& bytes : {altered, whole.substr(0, whole.size() - 2)}) {
    scenario.dir.write("part2.csv", bytes);
    for (const Strings& flags : {Strings(), Strings{"--create"}}) {
      expect(scenario.load(flags),
             {.exit = 1, .says = {"part2.csv: the " + program + " archive is c"}});
      CHECK(scenario.count() == 0);
    }
  }
  scenario.dir.write("part2.csv", whole);
  expect(scenario.load(), {.imported = 20'000});
  expect_equal(scenario.rows(), numbered_rows(20'000));
}

TEST_CASE("a damaged archive at a URL is refused before its rows are written") {
  const std::string whole = run({.arguments = {"gzip"}}, numbered_csv(1, 20'000)).out;
  std::string altered = whole;
  altered[whole.size() - 6] ^= 1;
  const WebServer server([&](const WebRequest& request) {
    return WebReply{request.line().ends_with("?whole") ? whole : altered};
  });
  RemoteScenario scenario(server.url("/a.csv.gz?altered"));
  expect(scenario.load(), {.exit = 1, .says = {"a.csv.gz: the gzip archive is corrupt"}});
  CHECK(scenario.count() == 0);
  scenario.input = server.url("/a.csv.gz?whole");
  expect(scenario.load(), {.imported = 20'000});
}

}  // namespace
}  // namespace ttbulk::test
