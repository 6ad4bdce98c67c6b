#include "postgres/harness.hpp"

namespace ttbulk::test {

const PostgresServer& postgres() {
  static const PostgresServer server;
  [[maybe_unused]] static const std::string prepared = server.sql(fmt::format(
      "create role odd login password '{}' in role pg_read_all_data;"
      "alter role odd set DateStyle = 'German, DMY'; alter role odd set TimeZone = 'Asia/Kolkata';"
      "alter role odd set extra_float_digits = -10; alter role odd set bytea_output = escape;"
      "alter role odd set IntervalStyle = sql_standard; alter role odd set client_encoding = "
      "LATIN1;"
      "alter role odd set standard_conforming_strings = off",
      kOddPassword));
  return server;
}

Transfer::Transfer(const SpaceSpec& spec, Deployment& servers, Route way)
    : Scenario(servers, way, spec) {
  input = postgres().url(fmt::format("odd:{}", kOddPassword));
}

Result Transfer::query(const std::string& select, const Strings& flags) const {
  return run(Strings{"--query", select, "--on-error=skip"} + flags);
}

void Transfer::expect_verified(const Strings& flags, Here here) const {
  const Outcome outcome =
      test::run(ttbulk_command(dir, Strings{"verify", uri, input, space, "--exact"} + flags));
  INFO(here.file_name() << ':' << here.line() << '\n' << outcome.out << outcome.err);
  CHECK(outcome.exit_code == 0);
}

long running_statements() {
  return std::stol(
      postgres().sql("select count(*) from pg_stat_activity where application_name = 'ttbulk' and "
                     "query ~ '^COPY'"));
}

}  // namespace ttbulk::test
