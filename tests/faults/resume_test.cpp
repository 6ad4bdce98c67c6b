// A progress file belongs to one input and one target.
#include <fmt/core.h>

#include <filesystem>

#include "faults/harness.hpp"

namespace ttbulk::test {
namespace {

const Strings resume{"--progress"};
const Strings resume_skipping{"--progress", "--on-error=skip"};

// Leaves a job that has stored keys 1 and 2, and stopped at line 3.
void stop_short(const Scenario& scenario) {
  expect(scenario.import("1,a\n2,b\nx,c\n4,d\n", resume), {.exit = 1, .imported = 2, .errors = 1});
}

ROUTE_CASE("rejected lines are mended in place, to any length, and rows are appended", routes()) {
  const Scenario scenario(route);
  expect(scenario.import("1,a\nx,b\n3,c\n1,d\n5,e\nbad beyond repair\n", resume_skipping),
         {.exit = 3, .imported = 3, .errors = 3});
  expect(
      scenario.import("1,a\n2,a longer value\n3,c\n4,\n5,e\nbad beyond repair\n", resume_skipping),
      {.exit = 3, .imported = 2, .errors = 1, .ignored = 3});
  scenario.dir.append(scenario.input, "7,g\n");
  expect(scenario.run(resume_skipping), {.exit = 3, .imported = 1, .errors = 1, .ignored = 5});
  expect_equal(scenario.progress("retryPositions"), "[6]");
  expect_equal(scenario.rows(), {R"([1,"a"])", R"([2,"a longer value"])", R"([3,"c"])", "[4,null]",
                                 R"([5,"e"])", R"([7,"g"])"});
}

TEST_CASE("rows appended after a last line with no newline") {
  const Scenario scenario;
  expect(scenario.import("1,a\n2,b", resume), {.imported = 2});
  scenario.dir.append(scenario.input, "\n3,c\n");
  expect(scenario.run(resume), {.imported = 1, .ignored = 2});
}

TEST_CASE("lastPosition never moves back") {
  const Scenario scenario;
  expect(scenario.import("1,a\nx,b\n3,c\ny,d\n5,e\n", resume_skipping),
         {.exit = 3, .imported = 3, .errors = 2});
  expect(scenario.run(resume), {.exit = 1, .errors = 1, .ignored = any});
  expect_equal(scenario.progress("lastPosition"), "5");
  expect_equal(scenario.progress("retryPositions"), "[2,4]");
  expect(scenario.import("1,a\n2,b\n3,c\n4,d\n5,e\n", resume), {.imported = 2, .ignored = 3});
}

ROUTE_CASE("a mended line does not overwrite a later line's value", routes()) {
  const Scenario scenario(route, {.fields = "id:unsigned n:unsigned", .engine = each_engine()});
  const Strings flags = resume_skipping + Strings{"--operation=replace"};
  expect(scenario.import("1,10\n1,x\n2,20\n2,y\n1,12\n", flags),
         {.exit = 3, .imported = 3, .errors = 2});
  expect(scenario.import("1,10\n1,11\n2,20\n2,21\n1,12\n", flags),
         {.imported = any, .skipped = any, .ignored = any});
  expect_equal(scenario.rows(), Strings{"[1,12]", "[2,21]"});
}

ROUTE_CASE("cron can always pass --progress", routes()) {
  const Scenario scenario(route);
  expect(scenario.import("1,a\n2,b\n", resume), {.imported = 2});
  const long written = scenario.deployment.sum("return box.info.lsn");
  expect(scenario.run(resume), {.ignored = 2});
  CHECK(scenario.deployment.sum("return box.info.lsn") == written);

  // New files: of the same size and time, shorter, and after a run with rejects.
  const auto time = std::filesystem::last_write_time(scenario.dir.path(scenario.input));
  scenario.dir.write(scenario.input, "3,c\n4,d\n");
  std::filesystem::last_write_time(scenario.dir.path(scenario.input), time);
  expect(scenario.run(resume), {.imported = 2, .says = {"from the top"}});
  expect(scenario.import("5,e\n", resume), {.imported = 1});
  expect(scenario.import("6,f\nx,g\n8,h\n", resume_skipping),
         {.exit = 3, .imported = 2, .errors = 1});
  expect(scenario.import("9,i\n10,j\n11,k\n12,l\n", resume), {.imported = 4});
  CHECK(scenario.count() == 11);
}

TEST_CASE("a new file that would double rows with generated keys is refused") {
  const Scenario scenario(Route::box, {.sequence = true});
  expect(scenario.import("v\na\nb\nc\n", resume), {.imported = 3});
  expect(scenario.import("v\na\nb\nanother\nd\n", resume),
         {.exit = 1, .ignored = any, .says = {"--progress"}});
  CHECK(scenario.count() == 3);
  expect(scenario.import("v\ne\nf\n", resume), {.imported = 2});
}

TEST_CASE("an unfinished job refuses a file whose imported rows have changed or moved") {
  for (const char* csv : {"1,a\n2,B\n3,c\n4,d\n", "2,b\n1,a\n3,c\n4,d\n",
                          "0,new\n1,a\n2,b\n3,c\n4,d\n", "2,b\n3,c\n4,d\n", "1,a\n", ""}) {
    INFO(csv);
    const Scenario scenario;
    stop_short(scenario);
    const std::string progress = scenario.dir.read("progress.json");
    expect(scenario.import(csv, resume), {.exit = 1, .ignored = any, .says = {"--progress"}});
    CHECK(scenario.count() == 2);
    expect_equal(scenario.dir.read("progress.json"), progress);
    expect_equal(scenario.dir.read("error.csv"), "x,c\n");
  }
}

TEST_CASE("a change far behind a mended line is found before anything is written") {
  const Scenario scenario;
  const std::string middle = Dataset({.rows = 50000}).csv;
  const auto file = [&](std::string_view first, std::string_view late, std::string_view last) {
    return fmt::format("{},a\n{}60000,{}\n{},c\n60002,d\n", first, middle, late, last);
  };
  expect(scenario.import(file("x", "b", "y"), resume_skipping + Strings{"--max-errors=1"}),
         {.exit = 1, .imported = any, .errors = 2});
  const long before = scenario.count();
  expect(scenario.import(file("0", "changed", "60001"), resume), {.exit = 1, .ignored = any});
  CHECK(scenario.count() == before);
}

TEST_CASE("stdin resumes when it is given again, and is refused when it differs") {
  Scenario scenario;
  scenario.input = "-";
  expect(scenario.run(resume, "1,a\n2,b\nx,c\n"), {.exit = 1, .imported = 2, .errors = 1});
  expect(scenario.run(resume, "7,a\n8,b\n9,c\n"),
         {.exit = 1, .ignored = any, .says = {"--progress"}});
  CHECK(scenario.count() == 2);
  expect(scenario.run(resume, "1,a\n2,b\n3,c\n"), {.imported = 1, .ignored = 2});
  expect(scenario.run(resume, "7,a\n8,b\n9,c\n"),
         {.exit = 1, .ignored = any, .says = {"--progress"}});
  CHECK(scenario.count() == 3);
}

ROUTE_CASE("another target never inherits progress", routes()) {
  Scenario scenario(route, {.fields = "id:unsigned v:string? w:string?"});
  const Strings mapping{"--match=id=1;v=2"};
  expect(scenario.import("1,a\n2,b\nx,c\n", resume + mapping),
         {.exit = 1, .imported = 2, .errors = 1});
  scenario.dir.write(scenario.input, "1,a\n2,b\n3,c\n");
  const auto refused = [&](const Strings& flags, const std::string& what) {
    expect(scenario.run(resume + flags), {.exit = 1, .says = {what, "--progress"}});
  };

  refused({"--match=id=1;w=2"}, "match");
  refused(mapping + Strings{"--operation=replace"}, "operation");

  const std::string space = std::exchange(scenario.space, scenario.deployment.create_space());
  refused(mapping, "space");
  CHECK(scenario.count() == 0);
  scenario.space = space;

  Deployment other(layout_for(route));
  other.create_space({.fields = "id:unsigned v:string? w:string?", .name = space});
  const std::string uri = std::exchange(scenario.uri, other.uri(user_for(route)));
  refused(mapping, "server");
  CHECK(other.count(space) == 0);
  scenario.uri = uri;

  expect(scenario.run(resume + mapping), {.imported = 1, .ignored = 2});
}

TEST_CASE("the same server under another address keeps its progress") {
  Scenario scenario(proxied_deployment(Route::box), Route::box);
  stop_short(scenario);
  scenario.uri = uri_of(User::loader, scenario.deployment.entry().address());
  expect(scenario.import("1,a\n2,b\n3,c\n4,d\n", resume), {.imported = 2, .ignored = 2});
}

TEST_CASE("a run without --progress sets an unfinished job's file aside") {
  const Scenario scenario;
  stop_short(scenario);
  const std::string unfinished = scenario.dir.read("progress.json");
  const Result result = scenario.import("7,g\n");
  expect(result, {.imported = 1});
  std::string kept = "(no file holds the unfinished job)";
  for (const auto& entry : std::filesystem::directory_iterator(scenario.dir.path())) {
    if (read_file(entry.path()) == unfinished) {
      kept = entry.path().filename();
    }
  }
  expect_within(result.err, {kept});
  expect(scenario.import("1,a\n2,b\n3,c\n4,d\n", {"--progress=" + kept}),
         {.imported = 2, .ignored = 2});
}

TEST_CASE("a damaged progress file is refused, not taken for none") {
  const Scenario scenario;
  for (
      const char* text :
      {R"({"lastPosition": 2, "retry)", "[]", R"({"lastPosition": "two"})",
       R"({"version": 999, "lastPosition": 1, "retryPositions": [], "endOfFileReached": false})"}) {
    INFO(text);
    scenario.dir.write("progress.json", text);
    expect(scenario.import("1,a\n2,b\n", resume), {.exit = 1, .says = {"progress.json"}});
    expect_equal(scenario.dir.read("progress.json"), text);
  }
  CHECK(scenario.count() == 0);
}

TEST_CASE("two runs cannot share a progress file, and a killed one leaves no lock") {
  const Trial trial(proxied_deployment(Route::box), Route::box, {});
  const auto holder = trial.start_until(Fault::hold);
  for (const Strings& flags : {resume, Strings{}}) {
    const Command second =
        trial.command(flags + Strings{"--success=second", "--error=second-bad", "--log=second"});
    expect(Result(run(second)), {.exit = 1, .says = {std::to_string(holder->pid())}});
    CHECK_FALSE((trial.dir.has("second.csv") || trial.dir.has("second.log")));
  }
  holder->kill();
  trial.deployment.proxy().release();
  trial.expect_complete(trial.run_job());
}

TEST_CASE("a job with a great many rejected rows resumes") {
  const Scenario scenario;
  constexpr long rows = 200000;
  std::string bad;
  std::string mended;
  for (long id = 1; id <= rows; ++id) {
    bad += fmt::format("{}{},v\n", id % 2 == 0 ? "x" : "", id);
    mended += fmt::format("{},v\n", id);
  }
  expect(scenario.import(bad, resume_skipping),
         {.exit = 3, .imported = rows / 2, .errors = rows / 2});
  expect(scenario.import(mended, resume), {.imported = rows / 2, .ignored = rows / 2});
  CHECK(scenario.count() == rows);
}

}  // namespace
}  // namespace ttbulk::test
