// Every table of a dump's schema, into spaces of the same names.
#if TTBULK_MYSQL_DUMP

#include <csignal>
#include <string>
#include <vector>

#include "dump/shell_dump.hpp"

namespace ttbulk::test {
namespace {

using Counts = std::vector<long>;

// Three tables, the second of them empty. On a plain instance the last has no key, and its rows
// are all alike.
struct Shop {
  explicit Shop(Route route = Route::box, long rows = 2) : servers(shared_deployment(route)) {
    std::string alike;
    for (long row = 0; row < rows; ++row) {
      alike += "x\n";
    }
    dump.tables = {{.name = first},
                   {.name = empty, .chunks = one_chunk("")},
                   {.name = last, .chunks = one_chunk(numbered_rows(0, rows))}};
    if (route == Route::box) {
      dump.tables[2] = {
          .name = last, .ddl = "`v` text", .columns = {"v"}, .chunks = one_chunk(alike)};
    }
    write_dump(dir, dump);
  }

  [[nodiscard]] Command command(const Strings& flags) const {
    return on_dump("import", servers, dir, Strings{"--json"} + flags);
  }
  [[nodiscard]] Result load(const Strings& flags) const { return Result(run(command(flags))); }
  [[nodiscard]] Outcome verify(const Strings& flags) const {
    return run(on_dump("verify", servers, dir, flags));
  }
  [[nodiscard]] bool has(const std::string& space) const {
    return servers.sum("return box.space." + space + " and 1 or 0") ==
           static_cast<long>(servers.replica_sets());
  }
  [[nodiscard]] Counts counts() const {
    return {servers.count(first), servers.count(empty), servers.count(last)};
  }

  Deployment& servers;
  TempDir dir;
  std::string first = new_name();
  std::string empty = new_name();
  std::string last = new_name();
  DumpSpec dump;
};

ROUTE_CASE("a schema is created, loaded and verified", routes({Route::box, Route::direct})) {
  const Shop shop(route);
  expect(shop.load({"--create", "--schema-only"}), {});
  CHECK(shop.counts() == Counts{0, 0, 0});

  const Result result = shop.load({"--verify"});
  expect(result, {.imported = 5});
  CHECK(shop.counts() == Counts{3, 0, 2});
  CHECK(json_at(result.out, "/tables/2/space") == '"' + shop.last + '"');
  CHECK(json_at(result.out, "/tables/2/imported") == "2");
  CHECK(json_at(result.out, "/verify/equal") == "5");
  expect_equal(shop.dir.read("success.shop@" + shop.first + ".csv"), "id,v\n1,a\n2,\n3,\"\"\n");
  expect(shop.load({"--progress"}), {.ignored = 5});

  const Outcome equal = shop.verify({"--exact", "--json"});
  INFO(equal.err);
  REQUIRE(equal.exit_code == 0);
  CHECK(json_at(equal.out, "/tables/0/equal") == "3");
  shop.servers.on_masters("box.space." + shop.first + ":delete{2}");
  const Outcome different = shop.verify({});
  CHECK(different.exit_code == 3);
  expect_within(different.out, {shop.first + ": ", "missing"});

  expect(shop.load({"--truncate", "--limit=1"}), {.imported = 2});
  CHECK(shop.counts() == Counts{1, 0, 1});
}

TEST_CASE("a table whose rows are all rejected is not taken for an empty one") {
  const Strings flags = GENERATE(Strings{}, Strings{"--atomic"}) + Strings{"--truncate"};
  Shop shop;
  expect(shop.load({"--create"}), {.imported = 5});
  expect(shop.load(flags), {.imported = 5});
  shop.dump.tables[0].chunks = one_chunk("x\ta\n");
  write_dump(shop.dir, shop.dump);
  expect(shop.load(flags + Strings{"--on-error=skip"}),
         {.exit = 1, .errors = any, .says = {"--allow-empty"}});
  CHECK(shop.counts() == Counts{3, 0, 2});
}

TEST_CASE("nothing is written unless every table is whole and has its space") {
  const Shop shop;
  shop.servers.create_space({.name = shop.first});
  expect(shop.load({}), {.exit = 1, .says = {shop.empty}});
  shop.dir.remove("dump/shop@" + shop.last + "@@0.tsv");
  expect(shop.load({"--create"}), {.exit = 1, .says = {shop.last + "@@0.tsv", "missing"}});
  CHECK(shop.servers.count(shop.first) == 0);
  CHECK_FALSE(shop.has(shop.empty));
  expect(shop.load({"--exclude-table", shop.empty, "--exclude-table", "shop." + shop.last}),
         {.imported = 3});
}

TEST_CASE("damage in the middle of a large chunk is found before the first row is written") {
  Shop shop;
  shop.dump.extension = "tsv.gz";
  shop.dump.tables[2] = {.name = shop.last,
                         .chunks = chunks_of({"0\ta\n", numbered_rows(1, 20'000)})};
  write_dump(shop.dir, shop.dump);
  const std::string name = "dump/shop@" + shop.last + "@@1.tsv.gz";
  std::string bytes = shop.dir.read(name);
  bytes.at(bytes.size() / 2) ^= 1;
  shop.dir.write(name, bytes);
  expect(shop.load({"--create"}), {.exit = 1, .says = {name, "corrupt"}});
  CHECK_FALSE(shop.has(shop.first));
  shop.servers.create_space({.name = shop.last});
  expect(shop.load({shop.last}), {.exit = 1, .says = {name, "corrupt"}});
  CHECK(shop.servers.count(shop.last) == 0);
}

TEST_CASE("one of several schemas is chosen") {
  Shop shop;
  shop.dump.tables[0].schema = "other";
  write_dump(shop.dir, shop.dump);
  expect(shop.load({"--create"}), {.exit = 2, .says = {"--schema", R"("other", "shop")"}});
  expect(shop.load({"--create", "--schema=other"}), {.imported = 3});
  expect(shop.load({"--create", "--table", shop.last}), {.imported = 2});
  CHECK_FALSE(shop.has(shop.empty));
}

TEST_CASE("a rejected row stops the schema or is skipped, and the summary tells each table") {
  Shop shop;
  shop.dump.tables[0].chunks = one_chunk("1\ta\n-2\tb\n");
  write_dump(shop.dir, shop.dump);
  const Result stopped = shop.load({"--create"});
  expect(stopped,
         {.exit = 1, .imported = 1, .errors = 1, .says = {shop.first + ": ", "--progress"}});
  CHECK(json_at(stopped.out, "/tables/0/state") == R"("stopped")");
  CHECK(json_at(stopped.out, "/tables/1/state") == R"("not begun")");

  const Outcome skipped =
      run(on_dump("import", shop.servers, shop.dir, {"--create", "--progress", "--on-error=skip"}));
  CHECK(skipped.exit_code == 3);
  expect_within(skipped.out, {"done  " + shop.last, "error.shop@" + shop.first + ".csv"});
  expect_equal(shop.dir.read("error.shop@" + shop.first + ".csv"), "id,v\n-2,b\n");
  CHECK(shop.counts() == Counts{1, 0, 2});
}

TEST_CASE("a resume does not trust what an earlier job knew of the tables it never reached") {
  const Shop shop;
  expect(shop.load({"--create"}), {.imported = 5});
  shop.servers.on_masters("box.space." + shop.last + ":truncate()");
  expect(shop.load({}), {.exit = 1, .errors = any, .says = {"duplicate"}});
  expect(shop.load({"--progress", "--on-exist=skip"}), {.imported = 2, .skipped = 3});
  CHECK(shop.counts() == Counts{3, 0, 2});

  expect(shop.load({"--create", "--password=wrong"}), {.exit = 1, .says = {"cannot log in"}});
  expect(shop.load({"--progress"}), {.ignored = 5});
}

ROUTE_CASE("a schema is killed and resumed", routes({Route::box, Route::direct})) {
  const Shop shop(route, 5000);
  const Strings mode = GENERATE(Strings{"--create"}, Strings{"--create", "--drop"});
  Process process(shop.command(mode + Strings{"--rate-limit=200"}));
  wait_until("the last table has rows", [&] {
    return !process.running() || (shop.has(shop.last) && shop.servers.count(shop.last) > 0);
  });
  expect(shop.load(mode), {.exit = 1, .says = {"in use by another run"}});
  CHECK(process.kill().signal == SIGKILL);
  expect(shop.load(mode + Strings{"--progress"}), {.imported = any, .ignored = any});
  CHECK(shop.counts() == Counts{3, 0, 5000});
  CHECK(shop.verify({"--exact"}).exit_code == 0);
}

}  // namespace
}  // namespace ttbulk::test

#endif
