#include "postgres/harness.hpp"

namespace ttbulk::test {
namespace {

constexpr long kRows = 30'000;

Deployment& proxied() {
  static Deployment servers(layout_for(Route::box, {.proxied = true}));
  servers.proxy().release();
  return servers;
}

// A table of even ids, with a gap after the first 1000 and stored out of order, and its job.
struct Job : Transfer {
  explicit Job(std::string_view key = "primary key",
               const SpaceSpec& spec = {.fields = "id:integer v:string"})
      : Transfer(spec, proxied()) {
    change(
        fmt::format("drop table if exists live; create table live (id int {}, v text);"
                    "insert into live select 2 * n + 100000 * (n > 1000)::int, 'row ' || n"
                    " from generate_series(1, {}) n order by md5(n::text)",
                    key, kRows));
  }

  static void change(const std::string& sql) { postgres().sql(sql); }

  [[nodiscard]] Strings flags() const {
    return source + Strings{"--progress", "--batch-size=100"} + more;
  }

  // Some rows are then settled, and some are stored without its knowing.
  void kill_midway() const {
    expect(run(flags() + Strings{"--limit=1000"}), {.imported = 1000});
    deployment.proxy().arm(Fault::stall, 20'000);
    Process process(command(flags()));
    wait_until("a reply is lost",
               [&] { return deployment.proxy().struck() > 0 || !process.running(); });
    REQUIRE(process.kill().signal != 0);
    deployment.proxy().release();
    REQUIRE(count() > 1000);
    REQUIRE(count() < kRows);
  }

  void expect_refused(const std::string& why, Here here = Here::current()) const {
    const long before = count();
    const Outcome outcome = test::run(command(flags()));
    CHECK(outcome.exit_code == 1);
    expect_within(outcome.err, {"cannot resume", why}, here);
    CHECK(count() == before);
  }

  Strings source{"--table=live"};
  Strings more;
};

POSTGRES_CASE("a table is killed, resumes and verifies") {
  Job job;
  job.source = GENERATE(Strings{"--table=live"}, Strings{"--query=table live order by v"});
  job.kill_midway();
  const Result result = job.run(job.flags());
  expect(result, {.imported = any, .ignored = any});
  CHECK(result.summary.ignored >= 1000);
  CHECK(result.summary.read == kRows);
  job.expect_verified(job.source);
}

POSTGRES_CASE("rows that come and go before the resume neither hide nor double others") {
  const Job job;
  job.kill_midway();
  const std::string change = GENERATE(
      // Among the settled rows.
      "insert into live values (1, 'new'), (999, 'new')",
      // So many that the rows in doubt move past their marks: before the settled rows, and after.
      "insert into live select -n, 'new' from generate_series(1, 40000) n",
      "insert into live select 2000 + n, 'new' from generate_series(1, 40000) n",
      "update live set v = 'changed' where id > 159000; delete from live where id > 159900");
  Job::change(change);
  expect(job.run(job.flags()), {.imported = any, .ignored = any});
  job.expect_verified(job.source);
}

POSTGRES_CASE("a loaded row that has changed is a duplicate, or is replaced") {
  Job job;
  const bool replace = GENERATE(false, true);
  job.more = {replace ? "--operation=replace" : "--on-error=skip"};
  job.kill_midway();
  Job::change("update live set v = 'changed' where id = 4; delete from live where id = 6");
  expect(job.run(job.flags()), {.exit = replace ? 0 : 3,
                                .imported = kRows - (replace ? 1 : 2),
                                .errors = replace ? 0 : 1,
                                .says = {"the table has changed"}});
  const Strings rows = job.rows();
  REQUIRE(rows.size() == kRows);
  CHECK(rows[1] == (replace ? R"([4,"changed"])" : R"([4,"row 2"])"));
}

POSTGRES_CASE("rows without a key resume only while they are in place") {
  const Job job("");
  job.kill_midway();
  if (GENERATE(false, true)) {
    Job::change("update live set v = v where ctid = '(0,1)'");
    job.expect_refused("without a primary key");
  } else {
    expect(job.run(job.flags()), {.imported = any, .ignored = any});
    job.expect_verified(job.source);
  }
}

POSTGRES_CASE("generated keys resume only on the user's word") {
  Job job("primary key", {.fields = "n:unsigned id:unsigned v:string", .sequence = true});
  job.kill_midway();
  job.expect_refused("keys are generated");
  job.more = {"--in-doubt=resend"};
  expect(job.run(job.flags()), {.imported = any, .ignored = any});
  CHECK(job.count() == kRows);
}

POSTGRES_CASE("a scheduled refresh follows the table") {
  Job job;
  job.more = GENERATE(Strings{"--truncate"}, Strings{"--atomic", "--operation=replace"});
  expect(job.run(job.flags()), {.imported = kRows});
  Job::change("update live set v = 'changed' where id = 4");
  expect(job.run(job.flags()), {.imported = kRows});
  job.expect_verified(job.source);
}

POSTGRES_CASE("another table does not continue a job") {
  Job job;
  job.kill_midway();
  Job::change("create table other (like live including all); insert into other values (1, 'a')");
  job.source = {"--table=other"};
  job.expect_refused("public.live");
}

POSTGRES_CASE("a table of the same name in another database does not continue a job") {
  Job job;
  job.kill_midway();
  Job::change("create database twin");
  postgres().sql("create table live (id int primary key, v text); insert into live values (1, 'a')",
                 "twin");
  job.input = postgres().url("test", "twin");
  job.expect_refused("stopped short");
}

POSTGRES_CASE("--create takes types and key from the table, and resumes") {
  Job job;
  Job::change(
      "alter table live drop constraint live_pkey, add primary key (v, id), add price numeric not "
      "null default 2, add code text default '007', add tags int[] default '{1}', add doc jsonb "
      "default '{}', add at timestamptz default '2021-06-15 09:30+00', add bytes bytea default "
      "'a'");
  job.space += "_made";
  job.more = {"--create"};
  job.kill_midway();
  expect(job.run(job.flags()), {.imported = any, .ignored = any});
  job.expect_verified(job.source);
  expect_equal(job.deployment.master().eval(fmt::format(R"(
      local space, words = box.space.{}, {{}}
      for _, field in ipairs(space:format()) do
          table.insert(words, field.name .. ':' .. field.type .. (field.is_nullable and '?' or ''))
      end
      for _, part in ipairs(space.index[0].parts) do table.insert(words, part.fieldno) end
      return table.concat(words, ' '))",
                                                        job.space)),
               fmt::format("id:integer v:string price:decimal code:string? tags:array? doc:any? "
                           "at:{}? bytes:varbinary? 2 1",
                           job.has_datetime() ? "datetime" : "string"));
}

ROUTE_CASE("a table loads into a cluster", sharded_routes()) {
  if (PostgresServer::available()) {
    const Transfer transfer({}, shared_deployment(route), route);
    expect(transfer.query("select generate_series(1, 500) as id, 'a' as v"), {.imported = 500});
    CHECK(transfer.count() == 500);
    CHECK(transfer.deployment.misplaced_rows(transfer.space) == 0);
  }
}

}  // namespace
}  // namespace ttbulk::test
