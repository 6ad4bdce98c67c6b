#include <sys/socket.h>

#include <array>
#include <csignal>
#include <filesystem>

#include "postgres/harness.hpp"

namespace ttbulk::test {
namespace {

// Sends plenty of rows, and then none for an hour.
constexpr std::string_view kStalling =
    "select n as id, 'v' || case when n > 50000 then pg_sleep(3600)::text else '' end as v"
    " from generate_series(1, 50001) n";

void expect_fatal(const Outcome& outcome, const Strings& says, Here here = Here::current()) {
  INFO(outcome.err);
  CHECK(outcome.exit_code == 1);
  expect_within(outcome.err, says, here);
}

POSTGRES_CASE("--table takes a name as it is, or as SQL spells it") {
  postgres().sql(R"(
      create schema "Shop"; create table "Shop"."Or.ders" (id, v) as values (1, 'dotted');
      create table "Mixed" (id, v) as values (1, 'upper'); create table mixed as values (2);
      create table lower_only (id, v) as values (1, 'lower');
      create table "x""; drop table mixed; --" (id, v) as values (1, 'odd');
      create view seen as select 1 as id, 'view' as v;
      create materialized view kept as select 1 as id, 'kept' as v;
      create table parts (gone int, v text, id int primary key) partition by hash (id);
      create table part partition of parts for values with (modulus 1, remainder 0);
      alter table parts drop gone; insert into parts values ('part', 1))");
  for (const auto& [name, value] :
       std::vector<std::pair<std::string, std::string>>{{"Shop.Or.ders", "dotted"},
                                                        {R"("Shop"."Or.ders")", "dotted"},
                                                        {"Mixed", "upper"},
                                                        {"PUBLIC.Lower_Only", "lower"},
                                                        {R"(x"; drop table mixed; --)", "odd"},
                                                        {"seen", "view"},
                                                        {"kept", "kept"},
                                                        {"parts", "part"}}) {
    const Transfer transfer;
    expect(transfer.run({"--table", name}), {.imported = 1});
    expect_equal(transfer.rows(), {fmt::format(R"([1,"{}"])", value)});
  }
  const Transfer transfer;
  const auto table = [&](const std::string& name) {
    return run(transfer.command({"--table", name}));
  };
  expect_fatal(table("lower_onyl"), {"has no table or view", "did you mean \"lower_only\""});
  expect_fatal(table("or.ders"), {R"(did you mean "Shop"."Or.ders")"});
  expect_fatal(table("mixed; drop table mixed"), {"has no table or view"});
}

POSTGRES_CASE("a query is one statement that changes nothing, and means what it does in psql") {
  postgres().sql("create table guarded (id) as values (1); create sequence counter");
  Transfer transfer;
  expect(transfer.query("select 1 as id, -- a comment\n"
                        " timestamptz '02.01.2021 00:00' as v -- an;other\n; -- it's the; end"),
         {.imported = 1});
  expect_equal(transfer.rows(), {R"([1,"2021-01-01T18:30:00Z"])"});

  transfer.input = postgres().url();
  const auto query = [&](const std::string& text) {
    return run(transfer.command({"--query", text}));
  };
  expect_fatal(query("delete from guarded returning id"), {"one SELECT"});
  expect_fatal(query("select 1; commit; delete from guarded"), {"multiple commands"});
  expect_fatal(query("select 2 as id) x, (select 1"), {"syntax error"});
  expect_fatal(query("select nextval('counter') as id"), {"read-only"});
  expect_within(run(transfer.command()).err, {"--table or --query"});
  expect_within(run(transfer.command({"--table=guarded", "--delimiter=;"})).err, {"is a database"});
  CHECK(postgres().sql("table guarded") == "1\n");
}

POSTGRES_CASE("a table that is refilled while the load waits for it does not look empty") {
  postgres().sql(R"(
      drop table if exists refilled, filling cascade;
      create table refilled (id int, v text) partition by hash (id);
      create table filling partition of refilled for values with (modulus 1, remainder 0);
      create view of_refilled as table refilled)");
  const std::string source =
      GENERATE("--table=refilled", "--table=of_refilled", "--query=table refilled");
  const std::string emptying = GENERATE(
      "truncate filling",
      "drop table filling;"
      "create table filling partition of refilled for values with (modulus 1, remainder 0)");
  Process refill(postgres().psql_command(emptying + R"(; insert into refilled values (1, 'new');
      do $$ begin
        while not exists (select from pg_locks where not granted) loop
          perform pg_sleep(0.01);
        end loop;
      end $$)"));
  wait_until("the table is locked", [] {
    return postgres().sql("select count(*) from pg_stat_activity where wait_event = 'PgSleep'") !=
           "0\n";
  });
  const Transfer transfer;
  expect(transfer.run({source}), {.imported = 1});
  CHECK(refill.wait().exit_code == 0);
}

POSTGRES_CASE("rows that a policy hides are not taken for the whole table") {
  postgres().sql(R"(
      create table private (id, v) as values (1, 'mine'), (2, 'theirs');
      alter table private enable row level security;
      create policy own on private using (v = 'mine'))");
  const Transfer transfer;
  expect_fatal(run(transfer.command({"--table=private"})), {"--query 'TABLE public.private'"});
  expect(transfer.query("TABLE public.private"), {.imported = 1});
}

POSTGRES_CASE("nothing is guessed: null rows are rows, and columns go by name") {
  const Transfer counted({.sequence = true});
  expect(counted.query("select v from (values (null), ('v'), (''), (null)) t (v)"),
         {.imported = 4});
  expect_equal(counted.rows(), {"[1,null]", R"([2,"v"])", R"([3,""])", "[4,null]"});

  const Transfer named;
  expect(
      named.query("select * from (values (E'a\\nb', 0, 1), (null, null, null)) t (v, extra, id)"),
      {.exit = 3, .imported = 1, .errors = 1, .says = {"no field takes column \"extra\""}});
  expect_equal(named.rows(), {R"([1,"a\nb"])"});
  expect_equal(named.logged_lines(), std::vector<long>{2});
  expect(named.query("select 1 as id, 'a' as v where false"), {});

  const Transfer formatless({.fields = ""});
  expect(formatless.query("select 1, 2.50, 'x'"), {.imported = 1});
  expect_equal(formatless.rows(), {R"([1,2.50,"x"])"});
}

POSTGRES_CASE("--limit and a signal end the query") {
  const Transfer limited;
  expect(limited.query(std::string(kStalling), {"--limit=50000"}), {.imported = 50000});

  const Transfer transfer;
  Process process(transfer.command({"--query", "select 1 as id, pg_sleep(3600)::text as v"}));
  wait_until("the query runs", [] { return running_statements() != 0; });
  process.signal(SIGINT);
  CHECK(process.wait().exit_code == 130);
  wait_until("the query has ended", [] { return running_statements() == 0; });
}

POSTGRES_CASE("a source that fails midway is never a short success") {
  const Transfer failing;
  expect_fatal(
      failing.query("select n as id, (1 / (3 - n))::text as v from generate_series(1, 5) n"),
      {"division by zero"});
  CHECK(failing.count() == 2);

  const Transfer transfer;
  Process process(transfer.command({"--query", std::string(kStalling)}));
  wait_until("rows arrive", [&] { return transfer.count() > 40000; });
  postgres().sql(
      "select pg_terminate_backend(pid) from pg_stat_activity where application_name = 'ttbulk'");
  expect_fatal(process.wait(), {"reading stopped at row"});
  CHECK(transfer.progress("endOfFileReached") == "false");
}

POSTGRES_CASE("a connection that is cut is fatal") {
  const Listener relay([](base::File& client) {
    base::File server = connect_to_port(postgres().port().number()).value();
    const auto pass = [](base::File& from, base::File& to, std::size_t most) {
      std::array<char, 4096> bytes{};
      for (std::size_t got = 0;
           most > bytes.size() && (got = from.read(bytes.data(), bytes.size())) != 0; most -= got) {
        to.write({bytes.data(), got});
      }
    };
    const std::jthread requests([&] { pass(client, server, SIZE_MAX); });
    pass(server, client, 100'000);
    ::shutdown(client.descriptor(), SHUT_RDWR);
  });
  Transfer transfer;
  transfer.input = fmt::format("postgres://test@{}/postgres", relay.address());
  expect_fatal(transfer.query("select generate_series(1, 50000) as id"), {"lost the connection"});
  CHECK(transfer.progress("endOfFileReached") == "false");
}

POSTGRES_CASE("no password is shown or saved") {
  const std::string place = postgres().port().address();
  for (const auto& [url, says] : std::vector<std::pair<std::string, std::string>>{
           {"postgresql://odd:0dd-s3cret@{}/postgres", "duplicate"},
           {"postgres://odd@{}/postgres?pass%77ord=0dd-s3cret", "duplicate"},
           {"postgresql://odd:wrong-s3cret@{}/postgres", "authentication failed"},
           {"postgresql://odd@{}/postgres", "PGPASSWORD"},
           {"postgresql://odd:a@s3cret@{}/postgres", "%40"},
           {"postgresql://odd:s3cret/s3cret@{}/postgres", "%2F"},
           {"postgresql://odd:s3cret%zz@{}/postgres", "%25"},
           {"postgresql://odd@{}/postgres?password=a&s3cret", "%26"},
           {"POSTGRES://odd:s3cret@{}/postgres", "cannot be read"}}) {
    Transfer transfer;
    transfer.input = fmt::format(fmt::runtime(url), place);
    const Outcome outcome =
        run(transfer.command({"--verbose", "--query", "select 1 as id union all select 1"}));
    std::string written = outcome.out + outcome.err;
    for (const auto& file : std::filesystem::directory_iterator(transfer.dir.path())) {
      written += read_file(file.path());
    }
    INFO(url << '\n' << written);
    expect_within(written, {says});
    CHECK(!written.contains("s3cret"));
  }
}

}  // namespace
}  // namespace ttbulk::test
