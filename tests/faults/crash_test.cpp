// ttbulk itself is killed, signalled or starved of disk.
#include <fmt/core.h>

#include <csignal>
#include <random>
#include <thread>

#include "faults/harness.hpp"

namespace ttbulk::test {
namespace {

using Random = std::mt19937;

// Kills the job at a random moment, and returns whether it was still running then.
bool kill_at_random(const Trial& trial, Random& random, const Strings& flags) {
  // Every stored row moves a master's log on by one.
  const auto written = [&] { return trial.deployment.sum("return box.info.lsn"); };
  const long goal = written() + 1 + static_cast<long>(random() % (trial.data.stored.size() / 2));
  const bool while_starting = random() % 4 == 0;
  const std::chrono::microseconds delay(random() % (while_starting ? 20000 : 2000));

  Process process(trial.job(flags));
  if (!while_starting) {
    wait_until("rows are written", [&] { return written() >= goal || !process.running(); });
  }
  std::this_thread::sleep_for(delay);
  const Result result(process.kill());
  if (result.signal != SIGKILL) {
    trial.expect_complete(result);
  }
  return result.signal == SIGKILL;
}

ROUTE_CASE("kill -9 at random moments, also while resuming", routes()) {
  const std::string engine = each_engine();
  const auto shares = static_cast<long>(routes().size() * 2);
  const long wanted = (std::stol(environment("TTBULK_KILLS", "40")) + shares - 1) / shares;
  Random random(seed() * 100 + static_cast<unsigned>(route) * 2 + (engine == "vinyl" ? 1 : 0));
  long kills = 0;
  for (unsigned round = 0; kills < wanted; ++round) {
    const Trial trial(
        shared_deployment(route), route,
        {.engine = engine, .replace = round % 2 == 1, .rows = 20000, .variant = round});
    const Strings flags = random() % 2 == 0 ? Strings{} : Strings{"--batch-size=50"};
    CAPTURE(engine, round, flags);
    for (auto left = 1 + random() % 3; left > 0 && kill_at_random(trial, random, flags); --left) {
      ++kills;
    }
    trial.expect_complete(trial.run_job(flags));
    trial.on_masters("space:drop()");
  }
  fmt::print("{} kills on {} and {}\n", kills, Catch::Detail::stringify(route), engine);
}

ROUTE_CASE("rows that were stored but never acknowledged are settled by looking", routes()) {
  const Trial trial(proxied_deployment(route), route,
                    {.engine = each_engine(), .replace = GENERATE(false, true)});
  trial.start_until(Fault::stall)->kill();
  trial.expect_complete(trial.run_job());
}

// Lines "N,value N", or with no key.
std::string numbered_lines(long count, bool with_key = true) {
  std::string csv = with_key ? "" : "v\n";
  for (long line = 1; line <= count; ++line) {
    csv += with_key ? fmt::format("{0},value {0}\n", line) : fmt::format("value {}\n", line);
  }
  return csv;
}

constexpr long numbered_rows = 4000;

void kill_with_rows_in_doubt(const Scenario& scenario, const Strings& flags = {}) {
  const Command command = scenario.command(flags + Strings{"--progress", "--batch-size=100"});
  start_until(Fault::stall, 20000, scenario.deployment, command)->kill();
}

ROUTE_CASE("a different row in the place of one in doubt is a true duplicate", routes()) {
  const Scenario scenario(proxied_deployment(route), route);
  scenario.dir.write(scenario.input, numbered_lines(numbered_rows));
  kill_with_rows_in_doubt(scenario);
  // Not only the last row is in doubt, but that one surely is on some master.
  const long claimed = std::stol(scenario.progress("lastPosition"));
  const long changed = scenario.deployment.sum(fmt::format(
      "local space = box.space.{} local last = space.index.pk:max()\n"
      "return last.id > {} and space:update(last.id, {{{{'=', 2, 'not ours'}}}}) and 1 or 0",
      scenario.space, claimed));
  REQUIRE(changed > 0);
  expect(scenario.run({"--progress", "--on-error=skip"}),
         {.exit = 3, .imported = any, .errors = changed, .ignored = any});
  CHECK(scenario.count() == numbered_rows);
}

ROUTE_CASE("outside the window of doubt an identical row is still a duplicate", routes()) {
  const Scenario scenario(proxied_deployment(route), route);
  constexpr long rows = 200000;
  expect(scenario.import(fmt::format("{0},value {0}\n", rows)), {.imported = 1});
  scenario.dir.write(scenario.input, numbered_lines(rows));
  kill_with_rows_in_doubt(scenario);
  expect(scenario.run({"--progress"}), {.exit = 1, .imported = any, .errors = 1, .ignored = any});
  expect_equal(scenario.logged_lines(), {rows});
  scenario.on_masters("space:drop()");
}

long distinct_values(const Scenario& scenario) {
  return scenario.deployment.sum(
      fmt::format("local seen, count = {{}}, 0\n"
                  "for _, row in box.space.{}:pairs() do\n"
                  "  count, seen[row.v] = count + (seen[row.v] and 0 or 1), true\n"
                  "end\n"
                  "return count",
                  scenario.space));
}

ROUTE_CASE("keys from a sequence survive kills and lost replies", routes({Route::box})) {
  const Scenario scenario(proxied_deployment(route), route,
                          {.engine = each_engine(), .sequence = true});
  scenario.dir.write(scenario.input, numbered_lines(numbered_rows * 2, false));
  kill_with_rows_in_doubt(scenario);
  // The application goes on drawing keys meanwhile.
  scenario.on_masters("space:insert{box.NULL, 'of the application'}");
  kill_with_rows_in_doubt(scenario);
  scenario.deployment.proxy().arm(Fault::half_answer, 20000);
  expect(scenario.run({"--progress", "--batch-size=100", "--retry-interval=0.02"}),
         {.imported = any, .ignored = any});
  CHECK(scenario.count() == numbered_rows * 2 + 1);
  CHECK(distinct_values(scenario) == numbered_rows * 2 + 1);
}

void expect_stop_in_doubt(const Scenario& scenario) {
  const long before = scenario.count();
  // Asking again changes nothing.
  for (int attempt = 0; attempt < 2; ++attempt) {
    expect(scenario.run({"--progress", "--on-error=skip"}),
           {.exit = 1, .imported = any, .ignored = any, .says = {"--in-doubt", "line"}});
  }
  CHECK(scenario.count() >= before);
  CHECK(scenario.count() == distinct_values(scenario));
  CHECK(scenario.logged_lines().empty());
}

ROUTE_CASE("keys from a sequence that cannot be reserved are never doubled silently",
           routes({Route::box_no_eval})) {
  const Scenario scenario(proxied_deployment(route), route, {.sequence = true});
  scenario.dir.write(scenario.input, numbered_lines(numbered_rows, false));
  kill_with_rows_in_doubt(scenario);
  expect_stop_in_doubt(scenario);
  SECTION("skip never doubles") {
    expect(scenario.run({"--progress", "--in-doubt=skip"}),
           {.imported = any, .skipped = any, .ignored = any});
    CHECK(scenario.count() == distinct_values(scenario));
  }
  SECTION("resend never loses") {
    expect(scenario.run({"--progress", "--in-doubt=resend"}), {.imported = any, .ignored = any});
    CHECK(distinct_values(scenario) == numbered_rows);
  }
}

void resolve_doubt(const Scenario& scenario) {
  scenario.dir.write(scenario.input, numbered_lines(numbered_rows));
  kill_with_rows_in_doubt(scenario);
  expect_stop_in_doubt(scenario);
  SECTION("skip") {
    expect(scenario.run({"--progress", "--in-doubt=skip"}),
           {.imported = any, .skipped = any, .ignored = any});
  }
  SECTION("resend") {
    expect(scenario.run({"--progress", "--in-doubt=resend", "--on-exist=skip"}),
           {.imported = any, .skipped = any, .ignored = any});
    CHECK(scenario.count() == numbered_rows);
  }
  expect(scenario.run({"--progress"}), {.skipped = any, .ignored = any});
}

ROUTE_CASE("a user who cannot read is asked about the rows in doubt",
           routes({Route::box_no_eval, Route::crud, Route::stand_in})) {
  Scenario scenario(proxied_deployment(route), route);
  scenario.uri = scenario.deployment.uri(User::writer);
  resolve_doubt(scenario);
}

ROUTE_CASE("so is one whose rows a trigger rewrites", routes({Route::box, Route::direct})) {
  resolve_doubt(Scenario(proxied_deployment(route), route,
                         {.lua = "space:before_replace(function(_, new)\n"
                                 "  return new and new:update{{'=', 2, new[2]:upper()}}\n"
                                 "end)"}));
}

ROUTE_CASE("SIGINT and SIGTERM drain, save and say how to resume", routes()) {
  const int signal = GENERATE(SIGINT, SIGTERM);
  const Trial trial(proxied_deployment(route), route,
                    {.engine = signal == SIGINT ? "memtx" : "vinyl", .rows = 40000});
  const auto process =
      start_until(Fault::hold, 100000, trial.deployment, trial.job({"--batch-size=100"}));
  process->signal(signal);
  trial.deployment.proxy().release();
  const Result stopped(process->wait());
  expect(stopped, {.exit = 128 + signal, .imported = any, .errors = any, .says = {"--progress"}});
  CHECK(stopped.summary.imported == trial.count());
  CHECK(stopped.summary.imported < trial.data.imported);
  const std::string first_part = trial.dir.read("success.csv");

  const Result resumed = trial.run_job();
  trial.expect_complete(resumed);
  CHECK(resumed.summary.ignored == stopped.summary.imported);
  expect_equal(first_part + trial.dir.read("success.csv"), trial.data.success_file);
}

ROUTE_CASE("a second signal does not wait for a silent server", routes()) {
  const Trial trial(proxied_deployment(route), route, {});
  const auto process = trial.start_until(Fault::stall, {"--timeout=1000"});
  wait_until("ttbulk has gone", [&] {
    process->signal(SIGINT);
    return !process->running();
  });
  const Outcome outcome = process->wait();
  CHECK((outcome.exit_code == 130 || outcome.signal == SIGINT));
  trial.expect_complete(trial.run_job());
}

TEST_CASE("a signal ends a wait for input") {
  Scenario scenario;
  scenario.input = "-";
  Process process(scenario.command());
  process.feed("1,a\n2,b\n");
  wait_until("rows that trickle in are stored", [&] { return scenario.count() > 0; });
  process.signal(SIGTERM);
  expect(Result(process.wait()), {.exit = 143, .imported = scenario.count()});
}

ROUTE_CASE("a closed stdout does no harm", routes()) {
  const Trial trial(shared_deployment(route), route, {});
  Command command = trial.job();
  command.closed_stdout = true;
  CHECK(run(command).exit_code == 3);
  const Result again = trial.run_job();
  trial.expect_complete(again);
  CHECK(again.summary.ignored == trial.data.imported);
}

ROUTE_CASE("a full disk stops the run, which can be resumed", routes()) {
  const Trial trial(shared_deployment(route), route, {.engine = each_engine()});
  Command command = trial.job();
  std::string file;
  SECTION("under the success file") {
    command.file_size_limit = trial.data.csv.size() / 2;
    file = "success.csv";
  }
  SECTION("under the log") {
    command.arguments.emplace_back("--no-success");
    command.file_size_limit = 8000;
    file = "import.log";
  }
  expect(Result(run(command)), {.exit = 1, .imported = any, .errors = any, .says = {file}});
  trial.expect_complete(trial.run_job());
}

}  // namespace
}  // namespace ttbulk::test
