#include "support/proxy.hpp"

#include <sys/socket.h>

#include <array>
#include <csignal>
#include <optional>
#include <utility>

#include "ttbulk/base/error.hpp"

namespace ttbulk::test {
namespace {

using Block = std::array<char, 8192>;

void hang_up(const base::File& socket) { ::shutdown(socket.descriptor(), SHUT_RDWR); }

void until_disconnected(const std::function<void()>& work) {
  try {
    work();
  } catch (const base::Error&) {  // NOLINT(bugprone-empty-catch)
    // Peers vanish at any moment in these tests.
  }
}

bool names_test_user(std::string_view request) {
  const auto has = [&](std::string_view word) { return request.contains(word); };
  return has("chap-sha1") && (has("loader") || has("clerk") || has("writer"));
}

}  // namespace

Listener::Listener(std::function<void(base::File&)> serve)
    : serve_(std::move(serve)), acceptor_([this] { accept_all(); }) {
  std::signal(SIGPIPE, SIG_IGN);
}

Listener::~Listener() {
  ::shutdown(descriptor_, SHUT_RDWR);
  acceptor_.join();
  for (const Connection& connection : connections_) {
    hang_up(connection.socket);
  }
}

void Listener::accept_all() {
  for (int peer = 0; (peer = ::accept4(descriptor_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
    connections_.remove_if([](const Connection& old) { return old.finished.load(); });
    Connection& connection = connections_.emplace_back(peer);
    connection.thread = std::jthread([this, &connection] {
      until_disconnected([&] { serve_(connection.socket); });
      hang_up(connection.socket);
      connection.finished = true;
    });
  }
}

struct Proxy::Link {
  base::File& client;
  base::File& server;
  std::atomic<bool> stalled = false;
  std::atomic<bool> half_answered = false;
};

std::string Proxy::front(const Port& target) {
  const std::uint16_t number = target.number();
  return listeners_
      .try_emplace(number, [this, number](base::File& client) { relay(client, number); })
      .first->second.address();
}

void Proxy::arm(Fault fault, std::size_t bytes, int times) {
  const std::lock_guard lock(mutex_);
  fault_ = fault;
  period_ = bytes;
  times_ = times;
  passed_ = 0;
  struck_ = 0;
}

void Proxy::release() {
  const std::lock_guard lock(mutex_);
  times_ = 0;
  holding_ = false;
  released_.notify_all();
}

void Proxy::block(const Port& target) {
  const std::lock_guard lock(mutex_);
  blocked_.insert(target.number());
}

void Proxy::relay(base::File& client, std::uint16_t target) {
  std::optional<base::File> server = connect_to_port(target);
  if (!server) {
    return;
  }
  send_promptly(client);
  send_promptly(*server);
  Link link{client, *server};
  const std::jthread replies([&] {
    until_disconnected([&] { relay_replies(link); });
    hang_up(client);
  });
  until_disconnected([&] { relay_requests(link, target); });
  hang_up(*server);
}

void Proxy::relay_requests(Link& link, std::uint16_t target) {
  bool watched = false;
  Block block{};
  while (const std::size_t size = link.client.read(block.data(), block.size())) {
    const std::string_view bytes(block.data(), size);
    watched = watched || names_test_user(bytes);
    if (watched) {
      std::unique_lock lock(mutex_);
      if (blocked_.contains(target)) {
        return;
      }
      passed_ += size;
      if (times_ > 0 && passed_ >= period_ && !link.stalled && !link.half_answered) {
        --times_;
        passed_ = 0;
        link.stalled = fault_ == Fault::stall;
        link.half_answered = fault_ == Fault::half_answer;
        holding_ = fault_ == Fault::hold;
        struck_ += holding_ || fault_ == Fault::cut ? 1 : 0;
        if (fault_ == Fault::cut) {
          lock.unlock();
          link.server.write(bytes.substr(0, size / 2));
          return;
        }
      }
      released_.wait(lock, [&] { return !holding_; });
    }
    link.server.write(bytes);
  }
}

void Proxy::relay_replies(Link& link) {
  bool lost_one = false;
  Block block{};
  while (const std::size_t size = link.server.read(block.data(), block.size())) {
    if (link.half_answered) {
      ++struck_;
      link.client.write({block.data(), size / 2});
      return;
    }
    if (!link.stalled) {
      link.client.write({block.data(), size});
    } else if (!std::exchange(lost_one, true)) {
      ++struck_;
    }
  }
}

}  // namespace ttbulk::test
