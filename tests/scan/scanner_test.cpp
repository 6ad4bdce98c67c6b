#include <set>

#include "scan/harness.hpp"

namespace ttbulk::test {
namespace {

// Enough for an export to fill a pipe long before its end.
constexpr long kManyRows = 40'000;

// Those that a scan by bucket reaches last.
void move_last_buckets(Deployment& servers) {
  const auto owner =
      static_cast<std::size_t>(servers.master(1).number("return box.space._bucket:count(3000)"));
  const std::string destination =
      servers.master(1 - owner).eval("return (box.info.replicaset or box.info.cluster).uuid");
  servers.master(owner).eval(fmt::format(R"(
    for bucket = 2995, 3000 do
      local sent, why = vshard.storage.bucket_send(bucket, '{}')
      assert(sent, tostring(why))
    end)",
                                         destination));
}

void await_collection(const Scenario& scenario) {
  wait_until("the old copies are collected", [&] {
    scenario.on_masters("vshard.storage.garbage_collector_wakeup()");
    return scenario.deployment.misplaced_rows(scenario.space) == 0;
  });
}

TEST_CASE("every kind of primary index is paged to its end") {
  const std::pair<const char*, SpaceSpec> kinds[] = {
      {"vinyl", {.engine = "vinyl"}},
      {"HASH", {.lua = "space.index.pk:alter{type = 'hash'}"}},
      {"HASH beside a TREE",
       {.fields = "id:unsigned v:string",
        .lua = "space.index.pk:alter{type = 'hash'} space:create_index('v', {parts = {'v'}})"}},
      {"two parts, one collated",
       {.fields = "id:unsigned v:string",
        .lua = "space.index.pk:alter{parts = {{2, 'string', collation = 'unicode_ci'}, "
               "{1, 'unsigned'}}}"}}};
  for (const auto& [kind, spec] : kinds) {
    INFO(kind);
    const Scenario scenario(Route::box_no_eval, spec);
    load_rows(scenario, 2584);  // Ends exactly with a page.
    expect_report(verify(scenario, {"--exact"}), 0, {}, "equal: 2584");
  }

  const Scenario nested(Route::box, {.fields = "", .lua = R"(
    space.index.pk:alter{parts = {{1, 'unsigned', path = 'a["b c"][2]'}}}
    for id = 1, 100 do space:insert{{a = {['b c'] = {0, id}}}} end)"});
  expect_exit(export_to(nested, "out.jsonl"), 0, {"100 rows"});
  expect_report(ttbulk(nested, {"verify", nested.uri, "out.jsonl", nested.space}), 0, {},
                "equal: 100");
}

TEST_CASE("large tuples come a few at a time") {
  const Scenario scenario(Route::box);
  scenario.on_masters("for id = 1, 150 do space:insert{id, ('x'):rep(900000)} end");
  const Outcome outcome = checksum(scenario);
  expect_exit(outcome, 0, {" 150\n"});
  expect_memory_below(outcome, 80);
  scenario.on_masters("space:truncate()");
}

TEST_CASE("a read-only replica serves, and a restart in mid-scan loses nothing") {
  Deployment servers({.replicas = true});
  Scenario scenario(servers, Route::box_no_eval);
  load_rows(scenario, kManyRows);
  servers.await_replica();
  scenario.uri = uri_of(User::clerk, servers.address_of(servers.replica()));
  expect_report(verify(scenario, {"--exact"}), 0, {}, fmt::format("equal: {}", kManyRows));

  const Outcome outcome = export_while(scenario, [&] { servers.replica().restart(); });
  expect_exit(outcome, 0);
  expect_equal(lines_of(outcome.out), lines_of(scenario.dir.read(scenario.input)));
  expect_exit(export_while(scenario, [&] { servers.replica().kill(); }), 1, {"cannot connect"});
}

TEST_CASE("concurrent writes: a TREE shows each lasting row once, and a HASH refuses") {
  const auto churn = [](const Scenario& scenario) {
    scenario.on_masters("for id = 1, 1000 do space:delete{id} space:insert{id + 1e6, 'new'} end");
  };
  const Scenario tree(Route::box);
  load_rows(tree, kManyRows);
  const Strings lines = lines_of(export_while(tree, [&] { churn(tree); }).out);
  CHECK(std::set(lines.begin(), lines.end()).size() == lines.size());
  CHECK(std::ssize(lines) == kManyRows + 1000);

  const Scenario hash(Route::box, {.lua = "space.index.pk:alter{type = 'hash'}"});
  load_rows(hash, kManyRows);
  expect_exit(export_while(hash, [&] { churn(hash); }), 1, {"HASH index cannot follow"});
}

ROUTE_CASE("rows that a storage holds but does not own are left out", cluster_routes()) {
  const Scenario scenario(route, {.lua = "space.index.pk:alter{type = 'hash'}"});
  expect(scenario.import("1,a\n2,b\n3,c\n"), {.imported = 3});
  const std::string before = exported(scenario);
  // An old copy of each row that lives elsewhere, and a row that lives nowhere else.
  scenario.on_masters(R"(
    for id, bucket in ipairs{477, 401, 2804} do
      if not box.space._bucket:get{bucket} then
        space:insert{id, 'stale', bucket}
        space:insert{id + 10, 'stray', bucket}
      end
    end)");
  CHECK(scenario.count() == 9);
  expect_equal(exported(scenario), before);
  expect_report(verify(scenario, {"--exact"}), 0, {}, "equal: 3");
}

ROUTE_CASE("moving buckets never give a wrong result", cluster_routes()) {
  Deployment servers(layout_for(route));
  const Scenario scenario(servers, route);
  load_rows(scenario, kManyRows);
  const Outcome outcome = export_while(scenario, [&] {
    move_last_buckets(servers);
    await_collection(scenario);
  });
  if (route == Route::direct) {
    expect_exit(outcome, 1, {"buckets moved during the scan"});
    expect_report(verify(scenario, {"--exact"}), 0, {}, fmt::format("equal: {}", kManyRows));
  } else {
    expect_exit(outcome, 0, {fmt::format("{} rows", kManyRows)});
  }
}

ROUTE_CASE("the masters are read by a user with no right to write or EVAL",
           routes({Route::direct})) {
  Scenario scenario(route);
  load_rows(scenario, 100);
  const std::string create = "box.schema.user.create('reader', {password = 'word'}) ";
  scenario.deployment.entry().eval(create + R"(
    for _, name in ipairs{'vshard.router.info', 'vshard.router.bucket_count'} do
      box.schema.func.create(name, {if_not_exists = true})
      box.schema.user.grant('reader', 'execute', 'function', name)
    end)");
  scenario.on_masters(create + "box.schema.user.grant('reader', 'read', 'space', space.name)");
  scenario.uri = "reader:word@" + scenario.deployment.entry().address();
  expect_exit(verify(scenario), 1, {"cannot read straight from the storages", "_bucket"});

  scenario.on_masters("box.schema.user.grant('reader', 'read', 'space', '_bucket')");
  const Outcome outcome = verify(scenario, {"--exact", "-v"});
  expect_report(outcome, 0, {}, "equal: 100");
  expect_within(outcome.err, {"route direct"});

  scenario.uri = "reader:word@" + scenario.deployment.master().address();
  expect_exit(checksum(scenario), 1, {"is a vshard storage"});
  expect_exit(checksum(scenario, {"--route=box"}), 0);
}

}  // namespace
}  // namespace ttbulk::test
