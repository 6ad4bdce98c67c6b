// The network or a server fails while ttbulk keeps running.
#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "faults/harness.hpp"

namespace ttbulk::test {
namespace {

ROUTE_CASE("cut, stalled and half-answered connections", routes()) {
  const std::string engine = each_engine();
  for (const Fault fault : {Fault::cut, Fault::stall, Fault::half_answer}) {
    for (const bool replace : {false, true}) {
      CAPTURE(engine, fault, replace);
      const Trial trial(proxied_deployment(route), route, {.engine = engine, .replace = replace});
      // A stall costs a timeout, so it strikes only once.
      const bool stall = fault == Fault::stall;
      const int times = stall ? 1 : 3;
      trial.deployment.proxy().arm(fault, 40000 + seed() * 7919 % 30000, times);
      trial.expect_undisturbed(
          trial.run_job({"--batch-size=100", stall ? "--timeout=0.5" : "--timeout=60"}), {"retry"});
      CHECK(trial.deployment.proxy().struck() == times);
    }
  }
}

ROUTE_CASE("a master is killed or shut down, and comes back", routes()) {
  Deployment servers(layout_for(route, {.proxied = true}));
  for (const char* engine : {"memtx", "vinyl"}) {
    for (const bool kill : {true, false}) {
      CAPTURE(engine, kill);
      const Trial trial(servers, route, {.engine = engine, .replace = !kill});
      const auto process = trial.start_until(Fault::hold);
      // The held requests are let go into a frozen server, and so die with it.
      ::kill(servers.master().pid(), kill ? SIGSTOP : SIGTERM);
      servers.proxy().release();
      if (!kill) {
        servers.master().stop();
      }
      servers.master().restart();
      trial.expect_undisturbed(Result(process->wait()));
    }
  }
}

ROUTE_CASE("a server that stays away ends the run, and a signal ends the wait", routes()) {
  Deployment servers(layout_for(route, {.proxied = true}));
  Trial trial(servers, route, {});
  const bool patient = GENERATE(false, true);
  const Strings flags = trial.flags;
  trial.flags = {"--progress",
                 "--on-error=skip",
                 "--timeout=0.5",
                 "--retry-limit=2",
                 "--retry-max-interval=1000",
                 patient ? "--retry-interval=1000" : "--retry-interval=0.01"};
  const auto process = trial.start_until(Fault::hold);
  servers.master().kill();
  servers.proxy().release();
  if (patient) {
    wait_until("ttbulk reports a retry",
               [&] { return process->err().contains("retry") || !process->running(); });
    process->signal(SIGTERM);
  }
  expect(Result(process->wait()),
         {.exit = patient ? 143 : 1, .imported = any, .errors = any, .says = {"--progress"}});
  for (const long line : trial.logged_lines()) {
    CHECK(std::ranges::binary_search(trial.data.rejected_lines, line));
  }

  servers.master().start();
  trial.flags = flags;
  trial.expect_complete(trial.run_job());
}

// Clients of a plain replica set are given both members, the replica first.
void list_all_addresses(Trial& trial) {
  Deployment& servers = trial.deployment;
  if (servers.layout().kind == Kind::plain) {
    trial.uri =
        uri_of(user_for(trial.route), servers.address_of(servers.replica())) + "," + trial.uri;
  }
}

ROUTE_CASE("a failover is followed",
           routes({Route::box, Route::box_no_eval, Route::crud, Route::direct})) {
  Deployment servers(layout_for(route, {.replicas = true, .proxied = true}));
  for (const char* engine : {"memtx", "vinyl"}) {
    INFO(engine);
    Trial trial(servers, route, {.engine = engine});
    list_all_addresses(trial);
    const auto process = trial.start_until(Fault::hold);
    servers.fail_over();
    // The first old master stays as a replica; the second dies.
    if (engine == std::string_view("vinyl")) {
      servers.replica().kill();
    }
    servers.proxy().release();
    trial.expect_undisturbed(Result(process->wait()));
  }
}

ROUTE_CASE("a killed run resumes on the master that has taken over",
           routes({Route::box, Route::crud, Route::direct})) {
  Deployment servers(layout_for(route, {.replicas = true, .proxied = true}));
  Trial trial(servers, route, {});
  list_all_addresses(trial);
  trial.start_until(Fault::stall)->kill();
  servers.fail_over();
  trial.expect_complete(trial.run_job());
}

ROUTE_CASE("one of two routers dies", routes({Route::crud})) {
  Deployment servers(layout_for(route, {.routers = 2, .proxied = true}));
  Trial trial(servers, route, {.engine = each_engine()});
  trial.uri += "," + uri_of(user_for(route), servers.address_of(servers.entry(1)));
  const auto process = trial.start_until(Fault::hold);
  servers.entry(0).kill();
  servers.proxy().release();
  trial.expect_undisturbed(Result(process->wait()));
}

ROUTE_CASE("a router that is back but has not loaded crud yet is waited for",
           routes({Route::crud, Route::stand_in})) {
  Deployment servers(layout_for(route, {.proxied = true}));
  const Trial trial(servers, route, {});
  const auto process = trial.start_until(Fault::stall, {"--timeout=1"});
  servers.entry().eval("local loaded = crud crud = nil require('fiber').sleep(1.5) crud = loaded");
  trial.expect_undisturbed(Result(process->wait()));
}

ROUTE_CASE("a master that comes back behind has its lost rows put back",
           routes({Route::box, Route::box_no_eval, Route::direct})) {
  Deployment servers(layout_for(route, {.proxied = true}));
  const Trial trial(servers, route, {.engine = each_engine(), .replace = GENERATE(false, true)});
  servers.master().eval("box.snapshot()");
  const auto process = trial.start_until(Fault::hold);
  wait_until("rows are stored", [&] { return trial.count() > 1000; });
  lose_recent_writes(servers.master());
  servers.proxy().release();
  expect(Result(process->wait()),
         {.exit = 1, .imported = any, .errors = any, .says = {"behind", "--progress"}});
  trial.expect_complete(trial.run_job());
}

ROUTE_CASE("so has one that fell behind between two runs",
           routes({Route::box, Route::box_no_eval, Route::direct})) {
  Deployment servers(layout_for(route, {.proxied = true}));
  const Trial trial(servers, route, {.rows = 40000});
  servers.master().eval("box.snapshot()");
  const auto process = start_until(Fault::hold, 200000, servers, trial.job({"--batch-size=100"}));
  process->signal(SIGTERM);
  servers.proxy().release();
  expect(Result(process->wait()), {.exit = 143, .imported = any, .errors = any});
  lose_recent_writes(servers.master());
  trial.expect_complete(trial.run_job());
}

ROUTE_CASE("crud reports a timeout, and commits afterwards",
           routes({Route::crud, Route::stand_in})) {
  Deployment servers(layout_for(route));
  // Two batches wait on the first storage for longer than the router waits for them.
  servers.master().eval(R"(
    calls = 0
    for _, name in ipairs({'insert_many_on_storage', 'replace_many_on_storage'}) do
      local write = _crud[name]
      _crud[name] = function(...)
        calls = calls + 1
        if calls % 20 == 10 and calls < 40 then require('fiber').sleep(0.4) end
        return write(...)
      end
    end)");
  servers.entry().eval(R"(
    for _, name in ipairs({'insert_many', 'replace_many'}) do
      local write = crud[name]
      crud[name] = function(space, tuples, options)
        options.timeout = 0.2
        return write(space, tuples, options)
      end
    end)");
  for (const char* engine : {"memtx", "vinyl"}) {
    for (const bool replace : {false, true}) {
      CAPTURE(engine, replace);
      servers.master().eval("calls = 0");
      const Trial trial(servers, route, {.engine = engine, .replace = replace});
      const Result result = trial.run_job({"--batch-size=100", "--timeout=1"});
      // Whatever is still to be committed has its chance to spoil the result.
      servers.master().eval("require('fiber').sleep(0.4)");
      trial.expect_undisturbed(result, {"time"});
    }
  }
}

ROUTE_CASE("vinyl conflicts with another writer are retried", routes()) {
  Deployment servers(layout_for(route));
  const Trial trial(servers, route, {.engine = "vinyl"});
  trial.on_masters(R"(
    local rows = 0
    space:on_replace(function(_, row)
      rows = rows + 1
      if rows % 1000 == 0 and rows <= 2000 then
        -- The key, which this transaction has read, is written and deleted before it commits.
        local other = require('fiber').new(box.atomic, function()
          space:replace(row)
          space:delete(row.id)
        end)
        other:set_joinable(true)
        other:join()
      end
    end))");
  trial.expect_undisturbed(trial.run_job({"--batch-size=100"}), {"conflict"});
}

ROUTE_CASE("the schema changes in mid-import", routes()) {
  const Trial trial(proxied_deployment(route), route, {});
  const auto process = trial.start_until(Fault::hold);
  trial.on_masters("space:create_index('v', {parts = {'v'}, unique = false, id = 50})");
  trial.deployment.proxy().release();
  trial.expect_undisturbed(Result(process->wait()));
}

ROUTE_CASE("the space is dropped in mid-import", routes()) {
  const Trial trial(proxied_deployment(route), route, {});
  const auto process = trial.start_until(Fault::hold);
  trial.on_masters("space:drop()");
  trial.deployment.proxy().release();
  expect(Result(process->wait()), {.exit = 1, .imported = any, .errors = any});
  for (const long line : trial.logged_lines()) {
    CHECK(std::ranges::binary_search(trial.data.rejected_lines, line));
  }
  CHECK(trial.deployment.bucket_references() == 0);
}

ROUTE_CASE("buckets move in mid-import", routes({Route::crud, Route::direct})) {
  Deployment servers(layout_for(route, {.proxied = true}));
  const Trial trial(servers, route, {.engine = each_engine(), .rows = 10000});
  const auto holder =
      static_cast<std::size_t>(servers.master(1).number("return box.space._bucket:count(1)"));
  const Server& source = servers.master(holder);
  const std::string destination =
      servers.master(1 - holder).eval("return (box.info.replicaset or box.info.cluster).uuid");
  const auto move = [&](int first, int last) {
    source.eval(fmt::format(R"(
      for bucket = {}, {} do
        for attempt = 1, 3 do
          local sent, why = vshard.storage.bucket_send(bucket, '{}')
          if sent then break end
          assert(attempt < 3, tostring(why))
        end
      end)",
                            first, last, destination));
  };
  const auto process = trial.start_until(Fault::hold);
  // Some move while ttbulk cannot notice, and more while it writes.
  move(1, 40);
  servers.proxy().release();
  move(41, 120);
  const Result result(process->wait());
  wait_until("the old copies are collected", [&] {
    return source.number(
               "vshard.storage.garbage_collector_wakeup() return box.space._bucket:len()") ==
           1500 - 120;
  });
  trial.expect_undisturbed(result);
}

ROUTE_CASE("a server that takes nothing does not make memory grow",
           routes({Route::box, Route::stand_in, Route::direct})) {
  Scenario scenario(proxied_deployment(route), route);
  scenario.dir.write(scenario.input, "");
  // 200 MB, written in pieces: a child's peak memory starts from that of this process.
  for (long piece = 0; piece < 200; ++piece) {
    std::string lines;
    for (long row = 0; row < 1000; ++row) {
      lines += fmt::format("{},{:x<1000}\n", piece * 1000 + row, "");
    }
    scenario.dir.append(scenario.input, lines);
  }
  scenario.deployment.proxy().arm(Fault::hold, 5000000);
  const Result result = scenario.run({"--timeout=1.5", "--retry-limit=0"});
  scenario.deployment.proxy().release();
  expect(result, {.exit = 1, .imported = any});
  CHECK(scenario.deployment.proxy().struck() == 1);
  expect_memory_below(result, 100);
}

ROUTE_CASE("--rate-limit keeps the server below the rate", routes()) {
  const Trial trial(shared_deployment(route), route, {.rows = 1000});
  const Result result = trial.run_job({"--rate-limit=2000"});
  trial.expect_undisturbed(result);
  // A lower bound holds on a machine of any speed.
  CHECK(result.seconds > 0.35);
}

ROUTE_CASE("--max-errors ends a run that is going badly", routes()) {
  const Trial trial(shared_deployment(route), route, {.rows = 30000});
  for (const char* limit : {"--max-errors=10", "--max-errors=2%"}) {
    const Result result = trial.run_job({limit, "--batch-size=100"});
    expect(result,
           {.exit = 1, .imported = any, .errors = any, .ignored = any, .says = {"--max-errors"}});
    CHECK(result.summary.errors > 10);
    CHECK(trial.count() < trial.data.imported);
  }
  trial.expect_complete(trial.run_job({"--max-errors=50%"}));
}

}  // namespace
}  // namespace ttbulk::test
