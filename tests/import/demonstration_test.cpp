// The workflow that users of `tt crud import` know: stop at a bad row, mend it, resume.
#include <fmt/core.h>

#include "expect.hpp"

namespace ttbulk::test {
namespace {

constexpr std::string_view header = "id,bucket_id,name,surname,age\n";
constexpr std::string_view first = "7,700,\"Ada\",Byron,36\n";
constexpr std::string_view clash = "7,900,Grace,Murray,85\n";
constexpr std::string_view mended = "9,900,Grace,Murray,85\n";
constexpr std::string_view last = "8,800,Alan,\"Mathison\",41\n";

// The numbers of the printed summary, in the order of their labels.
std::vector<long> printed_counters(const Outcome& outcome) {
  std::vector<long> counters;
  for (const std::string_view label : {"total read:", "ignored (--progress):", "parsed success:",
                                       "parsed error:", "import success:", "import error:"}) {
    const std::size_t at = outcome.out.find(label);
    counters.push_back(at == std::string::npos ? -1
                                               : std::stol(outcome.out.substr(at + label.size())));
  }
  return counters;
}

void demonstrate(Deployment& servers, const Strings& connection) {
  const Scenario scenario(
      servers, Route::box,
      {.fields = "id:unsigned bucket_id:unsigned name:string surname:string age:number",
       .lua = "space:create_index('age', {parts = {'age'}, unique = false})\n"
              "space:insert{1, 477, 'Edsger', 'Wybe', 72}"});
  const TempDir& dir = scenario.dir;
  const Strings command = Strings{"crud",           "import",         servers.entry().address(),
                                  "./people.csv",   scenario.space,   "--header",
                                  "--match=header", "--onerror=stop", "--batch-size=1"} +
                          connection;

  dir.write("people.csv", fmt::format("{}{}{}{}", header, first, clash, last));
  const Result stopped(run(ttbulk_command(dir, command)));
  expect(stopped, {.exit = 1,
                   .says = {"IMPORT SUMMARY", "speed (rec per sec):", "import logs file:",
                            "failed recs file:", "imported recs file:", "import progress file:",
                            "import.log", "error.csv", "success.csv", "progress.json"}});
  expect_equal(printed_counters(stopped), {2, 0, 2, 0, 1, 1});
  expect_equal(dir.read("success.csv"), fmt::format("{}{}", header, first));
  expect_equal(dir.read("error.csv"), fmt::format("{}{}", header, clash));
  expect_within(dir.read("import.log"),
                {"timestamp: ", "line position: 3\n", fmt::format("problem record: {}", clash),
                 "error description: ", "Duplicate key exists"});
  expect_equal({scenario.progress("endOfFileReached"), scenario.progress("lastPosition"),
                scenario.progress("retryPositions")},
               Strings{"false", "3", "[3]"});
  for (const char* key : {"startTimestamp", "lastDumpTimestamp"}) {
    CHECK(std::isdigit(scenario.progress(key).at(1)));
  }
  CHECK(scenario.count() == 2);

  dir.write("people.csv", fmt::format("{}{}{}{}", header, first, mended, last));
  const Result resumed(run(ttbulk_command(dir, command + Strings{"--progress"})));
  expect(resumed, {.exit = 0});
  expect_equal(printed_counters(resumed), {3, 1, 3, 0, 2, 0});
  expect_equal(dir.read("success.csv"), fmt::format("{}{}{}", header, mended, last));
  expect_equal(dir.read("error.csv"), header);
  expect_equal(scenario.logged_lines(), {3});
  expect_equal({scenario.progress("endOfFileReached"), scenario.progress("lastPosition"),
                scenario.progress("retryPositions")},
               Strings{"true", "4", "[]"});
  expect_equal(scenario.rows(),
               {R"([1,477,"Edsger","Wybe",72])", R"([7,700,"Ada","Byron",36])",
                R"([8,800,"Alan","Mathison",41])", R"([9,900,"Grace","Murray",85])"});
}

ROUTE_CASE("the two-run demonstration on one instance",
           routes({Route::box, Route::box_no_eval, Route::stand_in})) {
  demonstrate(shared_deployment(route),
              {"-u", route == Route::box ? "loader" : "clerk", "-p", std::string(password)});
}

ROUTE_CASE("the two-run demonstration on crud's playground", real_routes()) {
  Deployment playground({.kind = Kind::playground});
  demonstrate(playground,
              {"--username=guest", route == Route::crud ? "--route=crud" : "--route=auto"});
}

ROUTE_CASE("a progress file with only the five keys of tt crud import is accepted",
           routes({Route::box, Route::stand_in})) {
  const Scenario scenario(route);
  scenario.dir.write("progress.json", R"({
    "startTimestamp":"2022-01-02 03:04:05.000006 +0000 UTC m=+0.01",
    "lastDumpTimestamp":"2022-01-02 03:04:05.000007 +0000 UTC m=+0.02",
    "endOfFileReached":false, "lastPosition":4, "retryPositions":[3]})");
  expect(scenario.import("id,v\n1,a\n2,b\n3,c\n4,d\n", {"--header", "--progress"}),
         {.imported = 2, .ignored = 2});
  expect_equal(scenario.rows(), Strings{R"([2,"b"])", R"([4,"d"])"});
}

}  // namespace
}  // namespace ttbulk::test
