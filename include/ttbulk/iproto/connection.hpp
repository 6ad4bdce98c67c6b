#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "ttbulk/base/error.hpp"
#include "ttbulk/iproto/address.hpp"
#include "ttbulk/iproto/document.hpp"
#include "ttbulk/iproto/request.hpp"

namespace ttbulk::iproto {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// Tarantool's error codes, where ttbulk tells them apart, and three for a failed connection.
namespace code {
constexpr std::uint32_t kOutOfMemory = 2;
constexpr std::uint32_t kDuplicate = 3;
constexpr std::uint32_t kReadOnly = 7;
constexpr std::uint32_t kLuaError = 32;
constexpr std::uint32_t kNoFunction = 33;
constexpr std::uint32_t kAccessDenied = 42;
constexpr std::uint32_t kLoading = 116;
constexpr std::uint32_t kLost = 0x10000;
constexpr std::uint32_t kSilent = 0x10001;
constexpr std::uint32_t kMalformed = 0x10002;
}  // namespace code

class RequestError : public base::Error {
 public:
  RequestError(std::uint32_t code, const std::string& message) : Error(message), code_(code) {}
  [[nodiscard]] std::uint32_t code() const { return code_; }

 private:
  std::uint32_t code_;
};

struct Reply {
  bool ok = false;
  std::uint32_t code = 0;
  std::string message;
  // Valid until the handler returns.
  std::string_view body;

  [[nodiscard]] bool connection_failed() const { return !ok && code >= code::kLost; }
};

// A reply that can be kept.
struct Answer {
  Answer() = default;
  explicit Answer(const Reply& reply);

  Reply status;
  Document body;

  // The values that a call returned, or the rows that a select found.
  [[nodiscard]] Node data() const { return body.root().at(0x30); }
  // Throws RequestError unless the request succeeded.
  const Answer& checked() const;
};

// Runs the I/O of all connections on the thread that waits.
class Loop {
 public:
  // Once `interrupted` is set, wait_until() and sleep() throw base::Interrupted.
  explicit Loop(const std::atomic<bool>& interrupted);
  ~Loop();

  // Returns after something has happened, or after `longest`.
  void wait(Seconds longest);
  void wait_until(const std::function<bool()>& done);
  void sleep(Seconds time);
  // Ends a wait(). Any thread may call this.
  void wake();
  [[nodiscard]] bool interrupted() const;

 private:
  friend class Connection;
  struct State;
  std::unique_ptr<State> state_;
};

struct Timeouts {
  Seconds connect{10};
  Seconds request{30};
};

struct Greeting {
  int major = 0;
  int minor = 0;
  std::string instance_uuid;
};

// One logged-in connection with any number of requests under way.
class Connection {
 public:
  // Called exactly once, from the Loop, unless the Connection is destroyed first. A handler that
  // throws Malformed is called again with that failure, so it decodes before it acts.
  using Handler = std::function<void(const Reply&)>;

  // Throws RequestError.
  Connection(Loop& loop, const Address& address, Timeouts timeouts);
  ~Connection();

  void send(const Request& request, Handler handler);
  // Waits for the reply. Only a failure of the connection itself is thrown, as RequestError.
  [[nodiscard]] Answer ask(const Request& request);
  // Sends `count` requests, a few hundred at a time, and visits each answer. `visit` may throw.
  void ask_each(std::size_t count, const std::function<Request(std::size_t)>& request,
                const std::function<void(std::size_t, const Answer&)>& visit);

  // False once it was lost, timed out or spoke nonsense; every request then fails.
  [[nodiscard]] bool is_open() const;
  [[nodiscard]] const Greeting& greeting() const;
  [[nodiscard]] const std::string& name() const;
  // The shortest time that a reply has taken.
  [[nodiscard]] Seconds round_trip() const;

 private:
  class Channel;
  Loop& loop_;
  std::shared_ptr<Channel> channel_;
};

}  // namespace ttbulk::iproto
