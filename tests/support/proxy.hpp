#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <thread>

#include "support/socket.hpp"

namespace ttbulk::test {

// A loopback server that gives each connection to `serve`, on a thread of its own, and then hangs
// up. A failed read or write in `serve` just ends that connection.
class Listener {
 public:
  explicit Listener(std::function<void(base::File&)> serve);
  ~Listener();

  [[nodiscard]] std::string address() const { return port_.address(); }

 private:
  struct Connection {
    explicit Connection(int descriptor) : socket(descriptor, "client") {}
    base::File socket;
    std::atomic<bool> finished = false;
    std::jthread thread;
  };
  void accept_all();

  Port port_;
  int descriptor_ = port_.listen();
  std::function<void(base::File&)> serve_;
  std::list<Connection> connections_;
  std::jthread acceptor_;
};

enum class Fault {
  cut,          // The connection closes in the middle of a request.
  stall,        // Requests still arrive, but this connection carries no more replies.
  half_answer,  // Requests arrive, and the connection closes in the middle of the next reply.
  hold,         // No request passes on any connection until release().
};

// Stands between clients and servers, and harms the connections of the test users. Those that the
// servers make among themselves pass freely.
class Proxy {
 public:
  ~Proxy() { release(); }

  // The address that leads to `target`.
  [[nodiscard]] std::string front(const Port& target);
  // Causes `fault` once `bytes` more bytes of requests have passed, and so on, `times` times.
  void arm(Fault fault, std::size_t bytes, int times = 1);
  // How many faults have struck since arm(). A stall counts once a reply is lost.
  [[nodiscard]] int struck() const { return struck_; }
  // Ends a hold, and disarms.
  void release();
  // Test users can no longer reach `target`.
  void block(const Port& target);

 private:
  struct Link;
  void relay(base::File& client, std::uint16_t target);
  void relay_requests(Link& link, std::uint16_t target);
  void relay_replies(Link& link);

  std::mutex mutex_;
  std::condition_variable released_;
  Fault fault_ = Fault::cut;
  std::size_t period_ = 0;
  std::size_t passed_ = 0;
  int times_ = 0;
  bool holding_ = false;
  std::set<std::uint16_t> blocked_;
  std::atomic<int> struck_ = 0;
  std::map<std::uint16_t, Listener> listeners_;
};

}  // namespace ttbulk::test
