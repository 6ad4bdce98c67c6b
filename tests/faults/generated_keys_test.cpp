// Rows whose keys do not give a second attempt away.
#include <fmt/core.h>

#include "faults/harness.hpp"

namespace ttbulk::test {
namespace {

std::string values(int first, int last) {
  std::string csv = "v\n";
  for (int number = first; number <= last; ++number) {
    csv += fmt::format("row {}\n", number);
  }
  return csv;
}

TEST_CASE("a trigger that picks the key never gets a row twice") {
  const Scenario scenario(proxied_deployment(Route::box), Route::box,
                          {.lua = "local key = 1e6\n"
                                  "space:before_replace(function(_, new)\n"
                                  "  key = key + 1\n"
                                  "  return new and box.tuple.new{key, new[2]}\n"
                                  "end)"});
  scenario.dir.write(scenario.input, Dataset({.rows = 20000}).csv);
  start_until(Fault::hold, 100000, scenario.deployment, scenario.command({"--progress"})).reset();
  scenario.deployment.proxy().release();
  expect(scenario.run({"--progress"}),
         {.exit = 1, .ignored = any, .says = {"trigger", "--in-doubt"}});
  CHECK(scenario.progress("serverRewrites") == "\"keys\"");
}

TEST_CASE("parts share out by line the rows whose keys they generate") {
  const Scenario scenario(Route::box, {.fields = "id:uuid v:string"});
  for (const char* part : {"--part=1/2", "--part=2/2"}) {
    expect(scenario.import(values(1, 200), {part, "--set", "id=@uuid"}),
           {.imported = 100, .skipped = 100});
  }
  CHECK(scenario.count() == 200);
}

TEST_CASE("a file that overlaps the last one, or has another name, is refused") {
  Scenario scenario(Route::box, {.sequence = true});
  expect(scenario.import(values(1, 1000), {"--progress"}), {.imported = 1000});
  expect(scenario.import(values(400, 1400), {"--progress"}), {.exit = 1, .says = {"stored twice"}});
  scenario.input = "other.csv";
  expect(scenario.import(values(2000, 2010), {"--progress"}), {.exit = 1, .says = {"other files"}});
  CHECK(scenario.count() == 1000);
}

TEST_CASE("a mended line does not overwrite a later one whose key only the collation equates") {
  const Scenario scenario(
      Route::box,
      {.fields = "id:string v:unsigned",
       .lua = "space.index[0]:alter{parts = {{1, 'string', collation = 'unicode_ci'}}}"});
  const Strings flags{"--progress", "--operation=replace", "--on-error=skip"};
  expect(scenario.import("a,bad\nA,2\n", flags), {.exit = 3, .imported = 1, .errors = 1});
  expect(scenario.import("a,1\nA,2\n", flags),
         {.exit = 1, .ignored = 1, .says = {"later line", "--in-doubt"}});
  expect_equal(scenario.rows(), {R"(["A",2])"});
}

}  // namespace
}  // namespace ttbulk::test
