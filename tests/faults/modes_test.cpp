// Kills, restarts and bucket moves in each phase of --create, --truncate and --atomic.
#include <fmt/core.h>

#include <csignal>

#include "faults/harness.hpp"
#include "support/modes.hpp"

namespace ttbulk::test {
namespace {

const Edition old_rows(1, 2000, "old");
const Edition new_rows(1001, 4000, "new");
const Strings quick_retries{"--retry-interval=0.02", "--retry-max-interval=0.2",
                            "--retry-limit=300"};
const Strings refresh = Strings{"--atomic", "--truncate"} + quick_retries;

long count_of(const Server& master, const Scenario& scenario, std::string_view value) {
  return master.number(fmt::format(R"(
    local space = box.space.{}
    return space and space:pairs():filter(function(row) return row[2] == '{}' end):length() or 0)",
                                   scenario.space, value));
}

// A killed run's last request may still be at work.
void await_disconnection(Deployment& servers) {
  servers.on_masters(R"(
    for _, claim in pairs(debug.getregistry().ttbulk_claims or {}) do
      while box.session.exists(claim.session) do require('fiber').sleep(0.001) end
    end)");
}

void expect_only_new_rows(const Scenario& scenario, Here here = Here::current()) {
  Deployment& servers = scenario.deployment;
  await_garbage_collection(servers, scenario.space);
  long fresh = 0;
  for (std::size_t set = 0; set < servers.replica_sets(); ++set) {
    fresh += count_of(servers.master(set), scenario, "new");
  }
  INFO(here.file_name() << ':' << here.line());
  CHECK(fresh == new_rows.rows);
  CHECK(scenario.count() == new_rows.rows);
  CHECK(staging_spaces(servers, scenario.space) == 0);
  CHECK(servers.bucket_references() == 0);
  CHECK_FALSE(scenario.dir.has("progress.json.staged"));
}

// Kills the job once the server has got `bytes` of its requests. False if it needs fewer.
bool kill_after(std::size_t bytes, const Scenario& scenario, const Strings& flags) {
  Proxy& proxy = scenario.deployment.proxy();
  proxy.arm(Fault::stall, bytes);
  Process process(scenario.command(flags));
  wait_until("the fault has struck", [&] { return proxy.struck() > 0 || !process.running(); });
  const bool killed = process.kill().signal == SIGKILL;
  proxy.release();
  await_disconnection(scenario.deployment);
  return killed;
}

// Each request of a mode carries its script, which sets the stride.
ROUTE_CASE("a kill in each phase of a mode is mended by the same command", eval_routes()) {
  const Strings mode =
      GENERATE(Strings{"--truncate"}, Strings{"--create", "--drop"}, Strings{"--create"},
               Strings{"--create", "--atomic"}, Strings{"--truncate", "--atomic"},
               Strings{"--atomic"}, Strings{"--create", "--drop", "--atomic"});
  const bool atomic = mode.back() == "--atomic";
  const bool starts_missing =
      mode.front() == "--create" && (mode.size() == 1 || mode[1] != "--drop");
  const bool adds = mode.front() == "--atomic";
  Deployment& servers = proxied_deployment(route);
  // The long round stops at every request to every master; the short one at about every second.
  const std::size_t sparseness =
      environment("TTBULK_KILLS").empty() ? 2 * servers.replica_sets() : 1;
  const std::size_t stride = (atomic ? 20000 : 6500) * sparseness;
  long kills = 0;
  for (std::size_t bytes = 1 + stride / 2 * seed() % stride;; bytes += stride, ++kills) {
    CAPTURE(mode, bytes);
    const Scenario scenario(servers, route);
    if (starts_missing) {
      scenario.on_masters("space:drop()");
    } else if (!adds) {
      scenario.import(old_rows.csv, {"--no-success"});
    }
    std::vector<long> before;
    before.reserve(servers.replica_sets());
    for (std::size_t set = 0; set < servers.replica_sets(); ++set) {
      before.push_back(count_of(servers.master(set), scenario, "old"));
    }
    scenario.dir.write(scenario.input, new_rows.csv);
    // An atomic job needs no --progress, unless it only adds rows and has already ended.
    const Strings flags =
        mode +
        (atomic && !adds && !starts_missing && kills % 2 == 0 ? Strings{} : Strings{"--progress"});
    const bool killed = kill_after(bytes, scenario, flags);

    std::vector<long> committed;
    for (std::size_t set = 0; atomic && set < servers.replica_sets(); ++set) {
      committed.push_back(count_of(servers.master(set), scenario, "new"));
      CHECK(count_of(servers.master(set), scenario, "old") ==
            (committed[set] == 0 ? before[set] : 0));
      CHECK((committed[set] != 0 || !scenario.dir.has("success.csv")));
    }
    const Result result = scenario.run(flags);
    expect(result, {.imported = any, .ignored = any});
    CHECK(result.summary.read == new_rows.rows);
    expect_only_new_rows(scenario);
    for (std::size_t set = 0; set < committed.size(); ++set) {
      CHECK((committed[set] == 0 ||
             committed[set] == count_of(servers.master(set), scenario, "new")));
    }
    scenario.on_masters("space:drop()");
    if (!killed) {
      break;
    }
  }
  CHECK(kills >= 2);
}

ROUTE_CASE("a kill while the input is checked leaves the old rows", eval_routes()) {
  Scenario scenario(route);
  scenario.import(old_rows.csv);
  scenario.input = "-";
  Process process(scenario.command({"--truncate"}));
  process.feed(Edition(1, 3000, std::string(1000, 'n')).csv);
  CHECK(process.kill().signal == SIGKILL);
  expect_equal(scenario.rows(), old_rows.stored);
}

ROUTE_CASE("a resume does not truncate again",
           routes({Route::box, Route::box_no_eval, Route::crud, Route::direct})) {
  const Trial trial(proxied_deployment(route), route, {.rows = 15000});
  trial.start_until(Fault::stall, {"--truncate"})->kill();
  trial.on_masters(R"(
    box.space._truncate:on_replace(function(_, row)
      assert(row == nil or row[1] ~= space.id, 'truncated again')
    end))");
  trial.expect_complete(trial.run_job({"--truncate"}));
}

ROUTE_CASE("a new input after a killed refresh is a new refresh", eval_routes()) {
  const Trial trial(proxied_deployment(route), route, {.rows = 15000});
  trial.start_until(Fault::stall, {"--truncate"})->kill();
  trial.dir.write(trial.input, new_rows.csv);
  expect(trial.run_job({"--truncate"}), {.imported = new_rows.rows});
  expect_only_new_rows(trial);
}

ROUTE_CASE("a refresh that a master has lost is done again", eval_routes()) {
  Deployment servers(layout_for(route, {.proxied = true}));
  const Scenario scenario(servers, route);
  scenario.import(old_rows.csv);
  servers.master().eval("box.snapshot()");
  scenario.dir.write(scenario.input, new_rows.csv);
  Strings flags = quick_retries + Strings{"--truncate", "--progress"};
  SECTION("between two runs") {
    flags = flags + GENERATE(Strings{}, Strings{"--atomic"});
    expect(scenario.run(flags), {.imported = new_rows.rows});
    lose_recent_writes(servers.master());
  }
  SECTION("during a run") {
    Process process(scenario.command(flags + Strings{"--rate-limit=200"}));
    wait_until("rows are stored", [&] { return count_of(servers.master(), scenario, "new") > 0; });
    lose_recent_writes(servers.master());
    expect(Result(process.wait()), {.exit = 1, .imported = any, .says = {"behind"}});
  }
  expect(scenario.run(flags), {.imported = new_rows.rows});
  expect_only_new_rows(scenario);
}

// Returns while requests are held, with some of the rows staged.
std::unique_ptr<Process> start_staging(const Scenario& scenario, const Strings& flags) {
  Deployment& servers = scenario.deployment;
  scenario.dir.write(scenario.input, new_rows.csv);
  auto process = std::make_unique<Process>(
      scenario.command(flags + Strings{"--batch-size=50", "--rate-limit=3000"}));
  wait_until("rows are staged", [&] {
    return servers.sum(fmt::format("local rows = box.space._ttbulk_rows_{} "
                                   "return rows and rows:count() or 0",
                                   scenario.space)) > 300;
  });
  servers.proxy().arm(Fault::hold, 1);
  wait_until("requests are held", [&] { return servers.proxy().struck() > 0; });
  return process;
}

ROUTE_CASE("a signal ends an atomic load, and removes its staged rows", eval_routes()) {
  const Scenario scenario(proxied_deployment(route), route);
  scenario.import(old_rows.csv);
  const auto process = start_staging(scenario, refresh);
  process->signal(SIGTERM);
  scenario.deployment.proxy().release();
  expect(Result(process->wait()), {.exit = 143, .says = {"nothing was committed"}});
  expect_equal(scenario.rows(), old_rows.stored);
  CHECK(staging_spaces(scenario.deployment, scenario.space) == 0);
}

ROUTE_CASE("an atomic load outlasts a restart, and still finds duplicates", eval_routes()) {
  Deployment servers(layout_for(route, {.proxied = true}));
  const Scenario scenario(servers, route);
  scenario.import(Edition(3901, 4000, "new").csv);
  const auto process =
      start_staging(scenario, quick_retries + Strings{"--atomic", "--on-exist=skip"});
  servers.master().kill();
  servers.proxy().release();
  servers.master().start();
  const Result result(process->wait());
  expect(result, {.imported = 2900, .skipped = 100});
  CHECK(!result.err.contains("loading again"));
  expect_only_new_rows(scenario);
}

ROUTE_CASE("a duplicate that appears during an atomic load gets its verdict",
           routes({Route::box})) {
  const Scenario scenario(proxied_deployment(route), route);
  const auto process = start_staging(scenario, {"--atomic", "--on-error=skip"});
  scenario.on_masters("space:insert({1001, 'new'})");
  scenario.deployment.proxy().release();
  expect(Result(process->wait()), {.exit = 3, .imported = 2999, .errors = 1, .says = {"line 2"}});
  expect_only_new_rows(scenario);
}

ROUTE_CASE("buckets may move while rows are staged", real_routes({Route::direct})) {
  Deployment servers(layout_for(route, {.proxied = true}));
  const Scenario scenario(servers, route);
  scenario.import(old_rows.csv);
  const auto process = start_staging(scenario, refresh);
  move_buckets(servers, 0, 1, 40);
  servers.proxy().release();
  expect(Result(process->wait()), {.imported = new_rows.rows});
  expect_only_new_rows(scenario);
}

ROUTE_CASE("a rerun completes a step that one master failed, though buckets have moved",
           real_routes({Route::direct})) {
  const bool elsewhere = GENERATE(false, true);
  Deployment servers(layout_for(route));
  const Scenario scenario(servers, route);
  scenario.import(old_rows.csv);
  // The rehearsal passes, and then the disk seems to fail.
  servers.master(1).eval(fmt::format(R"(
    local rehearsed, space = false, box.space.{}
    space:on_replace(function()
      if rehearsed then box.error(box.error.WAL_IO) end
      if not space.hooked then box.on_rollback(function() rehearsed = true end) end
      space.hooked = true
    end))",
                                     scenario.space));
  expect(scenario.import(new_rows.csv, refresh), {.exit = 1, .says = {"done in part"}});
  CHECK(count_of(servers.master(0), scenario, "old") == 0);
  CHECK(count_of(servers.master(1), scenario, "new") == 0);
  CHECK_FALSE(scenario.dir.has("success.csv"));

  scenario.on_masters("for _, f in ipairs(space:on_replace()) do space:on_replace(nil, f) end");
  move_buckets(servers, 0, 1, 30);
  move_buckets(servers, 1, 0, 60);
  if (elsewhere) {
    // Another job, whose own input is bad, must not leave the halves as they are either.
    expect(scenario.import("id,v\nx,y\n", refresh + Strings{"--state-dir=other"}),
           {.exit = 1, .errors = 1, .says = {"completing the step"}});
    scenario.dir.remove("progress.json.staged");
  } else {
    expect(scenario.run(refresh), {.ignored = new_rows.rows, .says = {"completing the step"}});
  }
  expect_only_new_rows(scenario);
}

TEST_CASE("a step that waits for its quorum is not taken for one that failed") {
  if (!shared_deployment(Route::box).master().version_at_least(2, 11)) {
    report_skipped("synchronous spaces under MVCC, which need Tarantool 2.11");
    return;
  }
  Deployment servers({.config = "{memtx_use_mvcc_engine = true}"});
  const Scenario scenario(servers, Route::box);
  scenario.import(old_rows.csv);
  // The server loses its client in the step.
  scenario.on_masters(R"(
    box.ctl.promote()
    space:alter({is_sync = true})
    box.cfg({replication_synchro_quorum = 2, replication_synchro_timeout = 1000})
    require('socket')
    local cut = false
    space:on_replace(function()
      cut = cut or require('ffi').C.shutdown(box.session.fd(), 2)
    end))");
  scenario.dir.write(scenario.input, new_rows.csv);
  const Strings flags{"--atomic", "--truncate", "--progress", "--retry-limit=1"};
  Process process(scenario.command(flags));
  wait_until("a write waits behind the step", [&] {
    return !process.running() || servers.sum("return box.info.synchro.queue.len") > 1;
  });
  servers.on_masters("box.cfg({replication_synchro_quorum = 1})");
  CHECK(!process.wait().err.contains("nothing was committed"));
  expect(scenario.run(flags), {.ignored = new_rows.rows});
  expect_only_new_rows(scenario);
}

}  // namespace
}  // namespace ttbulk::test
