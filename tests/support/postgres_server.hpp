#pragma once

#include <optional>
#include <string>

#include "support/process.hpp"
#include "support/socket.hpp"
#include "support/temp_dir.hpp"

namespace ttbulk::test {

// A PostgreSQL of its own. It trusts the superuser `test`, and asks any other role for a password.
class PostgresServer {
 public:
  // Whether PostgreSQL is installed; if not, says that its tests are skipped.
  [[nodiscard]] static bool available();

  PostgresServer();
  ~PostgresServer();

  [[nodiscard]] const Port& port() const { return port_; }
  // `login` is "user" or "user:password".
  [[nodiscard]] std::string url(const std::string& login = "test",
                                const std::string& database = "postgres") const;

  // psql as the superuser, with SQL or one backslash command. It prints rows as 1|a|NULL.
  [[nodiscard]] Command psql_command(const std::string& command,
                                     const std::string& database = "postgres") const;
  [[nodiscard]] Outcome psql(const std::string& command) const;
  // What psql prints. An error is thrown.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string sql(const std::string& command, const std::string& database = "postgres") const;

 private:
  TempDir data_;
  Port port_;
  std::optional<Process> process_;
};

}  // namespace ttbulk::test
