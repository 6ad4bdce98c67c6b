#pragma once

#include <libpq-fe.h>

#include <chrono>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "ttbulk/io/url.hpp"

namespace ttbulk::database::postgres {

using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

// The server has refused a statement, and is still there.
class Refusal : public io::TransferError {
 public:
  using TransferError::TransferError;
};

// One session. Every wait ends with base::Interrupted once `stop` is requested, and no message
// holds a password.
class Connection {
 public:
  Connection(const std::string& url, std::stop_token stop);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  // Cancels the statement that is running.
  ~Connection();

  // The URL without its secrets.
  [[nodiscard]] const std::string& name() const { return name_; }
  // One of the settings that the server reports, such as server_encoding.
  [[nodiscard]] std::string_view setting(const char* key) const;

  // Runs one statement, with `parameters` for $1 and on. COPY TO returns once it has begun.
  Result run(const std::string& statement, const std::vector<std::string>& parameters = {});
  // The columns of a statement, which is not run.
  [[nodiscard]] Result describe(const std::string& statement);

  enum class Copy : std::uint8_t { row, nothing_yet, end };
  // Takes the next row of a COPY if it has arrived; `row` lasts until the next call. The end comes
  // only with the server's word that no row is missing.
  [[nodiscard]] Copy take_row(std::string_view& row);
  // False if no more bytes came within `patience`.
  bool receive(std::chrono::milliseconds patience);

 private:
  [[nodiscard]] Result next_result();
  // Waits for the end of the last statement, which comes some time after its refusal.
  void drain();
  Result outcome(int sent);
  [[noreturn]] void fail(const PGresult* result = nullptr) const;

  std::string name_;
  std::stop_token stop_;
  std::shared_ptr<PGconn> handle_;
  std::unique_ptr<char, decltype(&PQfreemem)> row_{nullptr, PQfreemem};
};

}  // namespace ttbulk::database::postgres
