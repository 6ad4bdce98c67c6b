#include "database/postgres/connection.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <future>
#include <map>
#include <optional>
#include <sstream>
#include <thread>
#include <utility>

#include "ttbulk/base/log.hpp"

namespace ttbulk::database::postgres {
namespace {

constexpr std::chrono::milliseconds kStopCheckInterval{25};
constexpr std::chrono::seconds kCancelPatience{1};

// For libpq's calls that block: the caller may give up on them.
template <typename Work>
auto in_background(Work work) {
  std::packaged_task<decltype(work())()> task(std::move(work));
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  return result;
}

std::string on_one_line(const std::string& text) {
  std::istringstream words(text);
  std::string line;
  for (std::string word; words >> word;) {
    line += (line.empty() ? "" : " ") + word;
  }
  return line;
}

// What libpq reads as the parts that its messages quote; nothing if the URL is malformed.
std::optional<std::map<std::string, std::string>> public_parts(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  if (!options) {
    return std::nullopt;
  }
  std::map<std::string, std::string> parts;
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    const std::string_view key = option->keyword;
    if (option->val != nullptr &&
        (key == "host" || key == "port" || key == "dbname" || key == "user")) {
      parts.emplace(key, option->val);
    }
  }
  return parts;
}

// libpq quotes a URL that it cannot read, and takes what follows a stray @ or / in a password for
// the host, the port or the database, which it quotes as well.
void check_url(const std::string& url) {
  const auto parts = public_parts(url);
  const std::string_view place = std::string_view(url).substr(0, url.find('?'));
  const std::size_t path = place.find('/', place.find("//") + 2);
  if (!parts || parts != public_parts(io::without_secrets(url)) ||
      place.find('@', path) != std::string_view::npos) {
    throw base::UsageError(
        "the PostgreSQL URL cannot be read: expected "
        "postgresql://USER:PASSWORD@HOST:PORT/DATABASE?PARAMETER=VALUE with libpq's parameters. "
        "Within a part, write @ / ? & % as %40 %2F %3F %26 %25, or put the password in PGPASSWORD");
  }
}

std::shared_ptr<PGconn> connect(const std::string& url) {
  // The URL overrides what comes before it. Keepalives notice a server that has vanished.
  const std::array keys{"fallback_application_name",
                        "connect_timeout",
                        "keepalives_idle",
                        "keepalives_interval",
                        "dbname",
                        "client_encoding",
                        static_cast<const char*>(nullptr)};
  const std::array values{"ttbulk",    std::getenv("PGCONNECT_TIMEOUT") != nullptr ? "" : "30",
                          "30",        "10",
                          url.c_str(), "UTF8"};
  return {PQconnectdbParams(keys.data(), values.data(), 1), PQfinish};
}

}  // namespace

Connection::Connection(const std::string& url, std::stop_token stop)
    : name_(io::without_secrets(url)), stop_(std::move(stop)) {
  check_url(url);
  auto connecting = in_background([url] { return connect(url); });
  while (connecting.wait_for(kStopCheckInterval) != std::future_status::ready) {
    if (stop_.stop_requested()) {
      throw base::Interrupted();
    }
  }
  handle_ = connecting.get();
  if (PQstatus(handle_.get()) != CONNECTION_OK) {
    throw io::TransferError(
        fmt::format("cannot connect to {}: {}{}", name_, on_one_line(PQerrorMessage(handle_.get())),
                    PQconnectionNeedsPassword(handle_.get()) != 0
                        ? "; give the password in PGPASSWORD, ~/.pgpass or the URL"
                        : ""));
  }
  PQsetNoticeProcessor(
      handle_.get(), [](void*, const char* notice) { base::detail(on_one_line(notice)); }, nullptr);
}

Connection::~Connection() {
  // A server that is busy sorting would not notice that the connection has closed.
  if (PQtransactionStatus(handle_.get()) == PQTRANS_ACTIVE) {
    const std::shared_ptr<PGcancel> request(PQgetCancel(handle_.get()), PQfreeCancel);
    in_background([request] {
      std::array<char, 256> reason{};
      PQcancel(request.get(), reason.data(), static_cast<int>(reason.size()));
    }).wait_for(kCancelPatience);
  }
}

std::string_view Connection::setting(const char* key) const {
  const char* value = PQparameterStatus(handle_.get(), key);
  return value != nullptr ? value : "";
}

Result Connection::run(const std::string& statement, const std::vector<std::string>& parameters) {
  std::vector<const char*> values(parameters.size());
  std::ranges::transform(parameters, values.begin(), &std::string::c_str);
  drain();
  return outcome(PQsendQueryParams(handle_.get(), statement.c_str(),
                                   static_cast<int>(values.size()), nullptr, values.data(), nullptr,
                                   nullptr, 0));
}

Result Connection::describe(const std::string& statement) {
  drain();
  outcome(PQsendPrepare(handle_.get(), "", statement.c_str(), 0, nullptr));
  return outcome(PQsendDescribePrepared(handle_.get(), ""));
}

Connection::Copy Connection::take_row(std::string_view& row) {
  char* bytes = nullptr;
  const int size = PQgetCopyData(handle_.get(), &bytes, 1);
  row_.reset(bytes);
  if (size > 0) {
    row = {bytes, static_cast<std::size_t>(size)};
    return Copy::row;
  }
  if (size == 0) {
    return Copy::nothing_yet;
  }
  outcome(size == -1 ? 1 : 0);
  return Copy::end;
}

bool Connection::receive(std::chrono::milliseconds patience) {
  if (stop_.stop_requested()) {
    throw base::Interrupted();
  }
  pollfd wanted{.fd = PQsocket(handle_.get()), .events = POLLIN};
  const int events = ::poll(&wanted, 1, static_cast<int>(patience.count()));
  if (events < 0 && errno != EINTR) {
    base::throw_errno("read", name_);
  }
  // TLS may hold bytes that the socket no longer shows.
  if (PQconsumeInput(handle_.get()) == 0) {
    fail();
  }
  return events > 0;
}

Result Connection::next_result() {
  while (PQisBusy(handle_.get()) != 0) {
    receive(kStopCheckInterval);
  }
  return {PQgetResult(handle_.get()), PQclear};
}

void Connection::drain() {
  while (next_result()) {
  }
}

Result Connection::outcome(int sent) {
  if (sent == 0) {
    fail();
  }
  Result result = next_result();
  const ExecStatusType status = PQresultStatus(result.get());
  if (status == PGRES_COPY_OUT) {
    return result;
  }
  if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) {
    fail(result.get());
  }
  drain();
  return result;
}

void Connection::fail(const PGresult* result) const {
  const char* message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  if (message == nullptr) {
    throw io::TransferError(fmt::format("lost the connection to {}: {}", name_,
                                        on_one_line(PQerrorMessage(handle_.get()))));
  }
  const char* hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
  throw Refusal(on_one_line(fmt::format("{}: {}{}{}", name_, message, hint != nullptr ? ". " : "",
                                        hint != nullptr ? hint : "")));
}

}  // namespace ttbulk::database::postgres
