// Bucket ids, and the choice between the routes of a cluster.
#include <fmt/core.h>

#include <random>

#include "expect.hpp"
#include "support/dataset.hpp"

namespace ttbulk::test {
namespace {

const std::string skip = "--on-error=skip";
const SpaceSpec with_bucket{.fields = "id:unsigned bucket_id:unsigned v:string"};

// Rows whose bucket_id differs from `expression`, which is Lua over `row` and `hash`.
long wrong_buckets(const Scenario& scenario, std::string_view expression) {
  return scenario.deployment.sum(
      fmt::format("local hash, wrong = require('vshard.hash'), 0\n"
                  "for _, row in box.space[{}]:pairs() do\n"
                  "  if row.bucket_id ~= {} then wrong = wrong + 1 end\n"
                  "end\n"
                  "return wrong",
                  lua_string(scenario.space), expression));
}

// Once compiled, vshard's hash of a key with several parts is wrong on Tarantool 2.6.0.
void make_router_hash_reliably(Deployment& cluster) {
  cluster.entry().eval("jit.off() jit.flush()");
}

// The tables in which the ddl module keeps what crud reads.
std::string declare_sharding(std::string_view key, std::string_view function) {
  return fmt::format(R"(
    for name, fields in pairs({{_ddl_sharding_key = {{{}}}, _ddl_sharding_func = {{{}}}}}) do
      local ddl = box.schema.space.create(name, {{if_not_exists = true}})
      ddl:create_index('space_name', {{parts = {{1, 'string'}}, if_not_exists = true}})
      box.schema.user.grant('clerk', 'read', 'space', name, {{if_not_exists = true}})
      if #fields > 0 then ddl:insert{{space.name, unpack(fields)}} end
    end)",
                     key, function);
}

ROUTE_CASE("an absent or empty bucket_id is computed", sharded_routes()) {
  for (const char* csv :
       {"id,bucket_id,v\n1,,a\n3,,c\n", "1,,a\n3,,c\n", "id,v\n1,a\n3,c\n", "1,a\n3,c\n"}) {
    INFO(csv);
    const Scenario scenario(route, with_bucket);
    expect(scenario.import(csv), {.imported = 2});
    expect_equal(scenario.rows(), Strings{R"([1,477,"a"])", R"([3,2804,"c"])"});
    expect_equal(scenario.dir.read("success.csv"), csv);
  }
}

ROUTE_CASE("a file that may or may not have the bucket_id column is refused", sharded_routes()) {
  const Scenario scenario(route, {.fields = "id:unsigned bucket_id:unsigned n:unsigned?"});
  expect(scenario.import("1,5\n"), {.exit = 1, .says = {"--match"}});
  CHECK(scenario.count() == 0);
}

ROUTE_CASE("a given bucket_id that would hide the row from crud.get is rejected", real_routes()) {
  Scenario scenario(route, with_bucket);
  scenario.uri = scenario.deployment.uri(User::loader);  // Who can see the bucket map.
  const Strings flags{skip, route == Route::crud ? "--route=crud" : "--route=direct"};
  // Key 1 hashes to 477 and key 2 to 401, in the replica set of buckets 1 to 1500.
  const std::string csv = "1,700,near\n2,2900,far\n4,3001,outside\n5,0,zero\n";
  SECTION("by default") {
    expect(scenario.import(csv, flags), {.exit = 3, .imported = 1, .errors = 3});
    expect_equal(scenario.rows(), Strings{R"([1,700,"near"])"});
    expect_within(scenario.dir.read("import.log"), {"--bucket-id"});
  }
  for (const char* keep : {"--bucket-id=keep", "--keep-bucket-id"}) {
    DYNAMIC_SECTION(keep) {
      expect(scenario.import(csv, flags + Strings{keep}), {.exit = 3, .imported = 2, .errors = 2});
      expect_equal(scenario.rows(), Strings{R"([1,700,"near"])", R"([2,2900,"far"])"});
    }
  }
  SECTION("--bucket-id=compute") {
    expect(scenario.import(csv, flags + Strings{"--bucket-id=compute"}), {.imported = 4});
    CHECK(wrong_buckets(scenario, "hash.strcrc32(row.id) % 3000 + 1") == 0);
  }
  CHECK(scenario.deployment.misplaced_rows(scenario.space) == 0);
}

ROUTE_CASE("one bucket_id out of range does not take its batch with it",
           routes({Route::crud, Route::stand_in})) {
  const Scenario scenario(route, with_bucket);
  expect(scenario.import("1,477,a\n2,9999,b\n3,2804,c\n", {skip}),
         {.exit = 3, .imported = 2, .errors = 1});
  expect_equal(scenario.logged_lines(), {2});
}

ROUTE_CASE("a null key is refused, since it would land in the wrong bucket", sharded_routes()) {
  const Scenario scenario(route, {.sequence = true});
  const Result result = scenario.import("id,v\n,a\n,b\n");
  expect(result, {.exit = 1, .errors = any, .says = {"\"id\""}});
  CHECK(scenario.count() == 0);
}

using Random = std::mt19937_64;

std::string random_magnitude(Random& random) { return std::to_string(random() >> (random() % 64)); }

struct KeyKind {
  std::string fields;
  std::string key;
  std::string edges;
  std::string (*make)(Random&);
};

const std::vector<KeyKind> key_kinds{
    {"k:unsigned", "k", "0\n99999999999999\n100000000000000\n18446744073709551615\n",
     random_magnitude},
    {"k:integer", "k", "-99999999999999\n-100000000000000\n-9223372036854775808\n",
     [](Random& random) { return std::to_string(static_cast<long>(random()) >> (random() % 64)); }},
    {"k:string", "k", "\"\"\n123456789\n",
     [](Random& random) { return fmt::format("ключ {:x}", random()); }},
    {"k:number", "k", "1.5\n1e15\n0.1\n-0.000001\n",
     [](Random& random) { return fmt::format("{}.5", random() >> (14 + random() % 50)); }},
    {"k:decimal", "k", "1.50\n0.000\n-12.34\n0.00000001\n1e10\n",
     [](Random& random) {
       return fmt::format("{}.{:03}", random_magnitude(random), random() % 1000);
     }},
    {"k:uuid", "k", "F6423BDF-B49E-4913-B361-0740C9702E4B\n",
     [](Random& random) {
       return fmt::format("{:08x}-0000-4000-8000-{:012x}", random() >> 32, random() >> 16);
     }},
    {"a:unsigned b:string c:boolean", "b a c", "1,abc,true\n",
     [](Random& random) {
       return fmt::format("{},s{},{}", random_magnitude(random), random() % 100, random() % 2 == 0);
     }},
};

ROUTE_CASE("crud.get finds every row, whatever its key", real_routes()) {
  Deployment cluster(layout_for(route));
  make_router_hash_reliably(cluster);
  Random random(1);
  for (const KeyKind& kind : key_kinds) {
    INFO(kind.fields);
    const Scenario scenario(cluster, route, {.fields = kind.fields, .key = kind.key});
    std::string csv = kind.edges;
    for (int row = 0; row < 300; ++row) {
      csv += kind.make(random) + "\n";
    }
    const long rows = static_cast<long>(lines_of(csv).size());
    expect(scenario.import(csv, {"--operation=replace"}), {.imported = rows});
    CHECK(scenario.count() > 200);
    CHECK(scenario.deployment.misplaced_rows(scenario.space) == 0);
    // The router's own verdict: the bucket that it computes, and what crud.get returns.
    for (std::size_t set = 0; set < cluster.replica_sets(); ++set) {
      const std::string lost_rows =
          fmt::format(R"(
        local space, lost = require('net.box').connect('{}').space.{}, {{}}
        for _, row in ipairs(space:select()) do
          local key = {{}}
          for i, part in ipairs(space.index[0].parts) do key[i] = row[part.fieldno] end
          if row[#row] ~= vshard.router.bucket_id_strcrc32(key)
              or #crud.get(space.name, key, {{mode = 'write'}}).rows ~= 1 then
            table.insert(lost, row)
          end
        end
        return lost)",
                      uri_of(User::loader, cluster.master(set).address()), scenario.space);
      expect_equal(cluster.entry().eval(lost_rows), "[]");
    }
  }
}

ROUTE_CASE("ddl's sharding keys and functions are followed", real_routes()) {
  struct Case {
    std::string key;
    std::string function;
    std::string bucket;
    bool known = true;  // Whether ttbulk can compute it.
  };
  const std::vector<Case> cases{
      {"{'v'}", "", "hash.strcrc32(row.v) % 3000 + 1"},
      {"{'v', 'id'}", "", "hash.strcrc32({row.v, row.id}) % 3000 + 1"},
      {"{'id'}", "'vshard.router.bucket_id_mpcrc32'", "hash.mpcrc32({row.id}) % 3000 + 1"},
      {"{'id', 'v'}", "'vshard.router.bucket_id_mpcrc32'",
       "hash.mpcrc32({row.id, row.v}) % 3000 + 1"},
      {"{'id'}", "box.NULL, 'function(key) return key[1] * 7 % 3000 + 1 end'",
       "row.id * 7 % 3000 + 1", false},
  };
  Deployment cluster(layout_for(route));
  make_router_hash_reliably(cluster);
  const Dataset data({.rows = 500});
  for (const Case& test : cases) {
    INFO(test.bucket);
    Scenario scenario(
        cluster, route,
        {.fields = "id:unsigned v:string", .lua = declare_sharding(test.key, test.function)});
    const bool falls_back = route == Route::direct && !test.known;
    if (falls_back) {
      scenario.dir.write(scenario.input, data.csv);
      expect(scenario.run({"--route=direct"}), {.exit = 1, .says = {"--route=crud"}});
      scenario.route = Route::crud;
    }
    expect(scenario.import(data.csv),
           {.imported = 500, .says = {falls_back ? "sharding function" : ""}});
    expect_equal(scenario.rows(), data.stored);
    CHECK(wrong_buckets(scenario, test.bucket) == 0);
    CHECK(cluster.misplaced_rows(scenario.space) == 0);
  }
}

ROUTE_CASE("the route is printed with its reason", routes()) {
  const Result result = Scenario(route).import("1,a\n");
  expect(result, {.imported = 1, .says = {"ttbulk: route " + result.summary.route + ": "}});
}

ROUTE_CASE("auto falls back to crud where direct cannot serve, and --route=direct says why",
           real_routes({Route::direct})) {
  Deployment cluster(layout_for(route, {.proxied = true}));
  Scenario scenario(cluster, Route::crud);
  scenario.uri = cluster.uri(User::loader);
  std::string reason;
  SECTION("a storage is out of reach") {
    cluster.proxy().block(cluster.master(1).port());
    reason = cluster.address_of(cluster.master(1));
  }
  SECTION("a storage has another password") {
    cluster.master(1).eval("box.schema.user.passwd('loader', 'another')");
    reason = "loader";
  }
  SECTION("the user may not EVAL on a storage") {
    cluster.master(1).eval(
        "box.schema.user.revoke('loader', 'super')\n"
        "box.schema.user.grant('loader', 'read,write', 'universe')");
    reason = "EVAL";
  }
  const std::string csv = "1,a\n3,c\n";
  expect(scenario.import(csv, {"--route=direct"}), {.exit = 1, .says = {reason}});
  CHECK(scenario.count() == 0);
  expect(scenario.import(csv), {.imported = 2, .says = {"route crud: ", reason}});
  CHECK(scenario.count() == 2);
}

TEST_CASE("a route that the server cannot offer is refused") {
  const Scenario plain;
  expect(plain.import("1,a\n", {"--route=crud"}), {.exit = 1, .says = {"crud"}});
  expect(plain.import("1,a\n", {"--route=direct"}), {.exit = 1, .says = {"router"}});
  CHECK(plain.count() == 0);
}

ROUTE_CASE("a storage's own address is refused, unless --route=box", routes({Route::direct})) {
  Scenario scenario(shared_deployment(route), Route::box, with_bucket);
  for (const User user : {User::clerk, User::loader}) {
    scenario.uri = uri_of(user, scenario.deployment.master().address());
    expect(scenario.import("1,477,a\n"), {.exit = 1, .says = {"router", "--route=box"}});
  }
  CHECK(scenario.count() == 0);
  expect(scenario.run({"--route=box"}), {.imported = 1});
  expect_equal(scenario.rows(), Strings{R"([1,477,"a"])"});
}

ROUTE_CASE("without crud, bucket ids are given or explained, never guessed",
           real_routes({Route::direct})) {
  Deployment cluster(layout_for(route, {.crud = false}));
  const Dataset data({.rows = 500});
  {
    const Scenario scenario(cluster, route);
    expect(scenario.import(data.csv), {.exit = 1, .errors = any, .says = {"--sharding-key"}});
    const Result half = scenario.run({"--sharding-key=id"});
    CHECK(half.exit_code != 0);
    expect_within(half.err, {"--sharding-func"});
    CHECK(scenario.count() == 0);
  }
  for (const auto& [key, function, bucket] :
       {std::tuple("id", "strcrc32", "row.id"), std::tuple("v,id", "mpcrc32", "row.v, row.id")}) {
    const Scenario scenario(cluster, route, {.fields = "id:unsigned v:string"});
    expect(scenario.import(data.csv, {"--sharding-key", key, "--sharding-func", function}),
           {.imported = 500});
    expect_equal(scenario.rows(), data.stored);
    CHECK(wrong_buckets(scenario, fmt::format("hash.{}({{{}}}) % 3000 + 1", function, bucket)) ==
          0);
    CHECK(cluster.misplaced_rows(scenario.space) == 0);
  }
  const Scenario given(cluster, route, with_bucket);
  expect(given.import("1,2900,a\n2,5,b\n3,,c\n", {skip}), {.exit = 3, .imported = 2, .errors = 1});
  expect_equal(given.rows(), Strings{R"([1,2900,"a"])", R"([2,5,"b"])"});
  CHECK(cluster.misplaced_rows(given.space) == 0);
  CHECK(cluster.bucket_references() == 0);
}

ROUTE_CASE("crud from before crud.schema and noreturn serves too", routes({Route::stand_in})) {
  Deployment old(layout_for(route));
  old.entry().eval(R"(
    crud.schema = nil
    local insert_many = crud.insert_many
    crud.insert_many = function(name, tuples, options)
      assert(options.noreturn == nil, 'unexpected argument opts.noreturn to insert_many')
      return insert_many(name, tuples, options)
    end)");
  const Scenario scenario(old, route);
  const Dataset data({.rows = 2000, .bad_every = 100, .repeat_every = 50});
  expect(scenario.import(data.csv, {skip}),
         {.exit = 3, .imported = data.imported, .errors = data.errors});
  expect_equal(scenario.rows(), data.stored);
  expect_equal(scenario.logged_lines(), data.rejected_lines);
}

}  // namespace
}  // namespace ttbulk::test
