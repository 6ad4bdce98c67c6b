#include "support/postgres_server.hpp"

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <stdexcept>

#include "ttbulk/base/error.hpp"

namespace ttbulk::test {
namespace {

// On PATH, or where Debian keeps them. Empty if they are in neither place.
const std::string& programs() {
  static const std::string folder = [] {
    const Outcome found = run(
        {.arguments = {"sh", "-c", "command -v initdb || ls /usr/lib/postgresql/*/bin/initdb"}});
    return found.exit_code != 0
               ? std::string()
               : std::filesystem::canonical(lines_of(found.out).back()).parent_path().string();
  }();
  return folder;
}

std::string output_of(const Command& command) {
  const Outcome outcome = run(command);
  if (outcome.exit_code != 0) {
    throw std::runtime_error(fmt::format("PostgreSQL failed: {}", outcome.err));
  }
  return outcome.out;
}

}  // namespace

bool PostgresServer::available() {
  if (programs().empty()) {
    report_skipped("the tests with PostgreSQL, which is not installed");
  }
  return !programs().empty();
}

PostgresServer::PostgresServer() {
  // It refuses to run as root.
  Strings as_user;
  if (const passwd* nobody = ::getpwnam("nobody"); ::geteuid() == 0 && nobody != nullptr) {
    if (::chown(data_.path().c_str(), nobody->pw_uid, nobody->pw_gid) != 0) {
      base::throw_errno("hand over", data_.path());
    }
    as_user = {"setpriv", "--reuid=nobody", fmt::format("--regid={}", nobody->pw_gid),
               "--clear-groups", "--pdeathsig=keep"};
  }
  output_of({.arguments =
                 as_user + Strings{programs() + "/initdb", "-D", data_.path(), "-U", "test",
                                   "--auth=trust", "--no-sync", "--no-locale", "--encoding=UTF8"},
             .directory = "/"});
  data_.write("pg_hba.conf",
              "host all test 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n");
  process_.emplace(Command{
      .arguments = as_user + Strings{programs() + "/postgres", "-D", data_.path(), "-F", "-h",
                                     "127.0.0.1", "-p", std::to_string(port_.number()), "-k", ""},
      .directory = "/"});
  wait_until("PostgreSQL answers",
             [&] { return psql("select").exit_code == 0 || !process_->running(); });
}

PostgresServer::~PostgresServer() {
  process_->signal(SIGQUIT);
  process_->wait();
}

std::string PostgresServer::url(const std::string& login, const std::string& database) const {
  return fmt::format("postgresql://{}@{}/{}", login, port_.address(), database);
}

Command PostgresServer::psql_command(const std::string& command,
                                     const std::string& database) const {
  return {.arguments = {programs() + "/psql", "-XAt", "-P", "null=NULL", "-c", command,
                        url("test", database)},
          .environment = {"PGTZ=UTC", "PGCLIENTENCODING=UTF8"}};
}

Outcome PostgresServer::psql(const std::string& command) const {
  return run(psql_command(command));
}

std::string PostgresServer::sql(const std::string& command, const std::string& database) const {
  return output_of(psql_command(command, database));
}

}  // namespace ttbulk::test
