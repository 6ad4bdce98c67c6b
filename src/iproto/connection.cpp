#include "ttbulk/iproto/connection.hpp"

#include <endian.h>
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include <asio/connect.hpp>
#include <asio/executor_work_guard.hpp>
#include <asio/generic/stream_protocol.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/local/stream_protocol.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>

#include "iproto/handshake.hpp"
#include "iproto/tls.hpp"

namespace ttbulk::iproto {
namespace {

using Protocol = asio::generic::stream_protocol;

constexpr Seconds kInterruptCheck{0.02};
constexpr std::size_t kReadSize = std::size_t{64} << 10U;
constexpr std::uint32_t kLargestPacket = std::uint32_t{1} << 30U;
constexpr std::uint32_t kPushType = 0x80;
constexpr std::uint32_t kErrorFlag = 0x8000;
// Well below net_msg_max, past which a server stalls its other clients too.
constexpr std::size_t kAskedAtOnce = 256;

Clock::duration ticks(Seconds time) { return std::chrono::duration_cast<Clock::duration>(time); }

std::vector<Protocol::endpoint> resolve(asio::io_context& context, const Address& address) {
  if (!address.path.empty()) {
    return {asio::local::stream_protocol::endpoint(address.path)};
  }
  std::vector<Protocol::endpoint> endpoints;
  for (const auto& entry : asio::ip::tcp::resolver(context).resolve(
           address.host, address.port, asio::ip::tcp::resolver::numeric_service)) {
    endpoints.emplace_back(entry.endpoint());
  }
  return endpoints;
}

}  // namespace

Answer::Answer(const Reply& reply) : status{reply.ok, reply.code, reply.message, {}} {
  if (!reply.body.empty()) {
    body.parse(reply.body);
  }
}

const Answer& Answer::checked() const {
  if (!status.ok) {
    throw RequestError(status.code, status.message);
  }
  return *this;
}

struct Loop::State {
  const std::atomic<bool>& interrupted;
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> work{context.get_executor()};
};

Loop::Loop(const std::atomic<bool>& interrupted) : state_(new State{interrupted}) {}
Loop::~Loop() = default;

void Loop::wait(Seconds longest) {
  state_->context.run_one_for(ticks(std::min(longest, kInterruptCheck)));
  state_->context.poll();
}

void Loop::wait_until(const std::function<bool()>& done) {
  while (!done()) {
    if (interrupted()) {
      throw base::Interrupted();
    }
    wait(kInterruptCheck);
  }
}

void Loop::sleep(Seconds time) {
  wait_until([end = Clock::now() + time] { return Clock::now() >= end; });
}

void Loop::wake() {
  asio::post(state_->context, [] {});
}

bool Loop::interrupted() const { return state_->interrupted; }

// The socket and what is under way on it. Pending operations keep it alive.
class Connection::Channel : public std::enable_shared_from_this<Channel> {
 public:
  Channel(asio::io_context& context, std::string peer, Seconds limit)
      : name(std::move(peer)), timeout(limit), socket_(context), timer_(context) {}

  std::string name;
  Seconds timeout;
  Seconds round_trip = Seconds::max();
  std::string greeting_bytes;
  Greeting greeting;
  std::optional<Reply> failure;

  void secure([[maybe_unused]] const Tls& tls, [[maybe_unused]] const std::string& host) {
#if TTBULK_TLS
    tls_ = make_tls_layer(socket_, tls, host);
#else
    throw base::Error("this build has no TLS: build with -DTTBULK_TLS=ON");
#endif
  }

  void connect(const std::vector<Protocol::endpoint>& endpoints) {
    asio::async_connect(
        socket_, endpoints,
        [self = shared_from_this()](std::error_code error, const Protocol::endpoint&) {
          if (error) {
            self->fail(code::kLost,
                       fmt::format("cannot connect to {}: {}", self->name, error.message()));
            return;
          }
          std::ignore = self->socket_.set_option(asio::ip::tcp::no_delay(true), error);
          // A reset on closing drops unsent requests, so that none arrives after it was given up.
          std::ignore = self->socket_.set_option(asio::socket_base::linger(true, 0), error);
          if (self->tls_) {
            self->tls_->shake_hands(
                [self](std::error_code trouble) { trouble ? self->lose(trouble) : self->read(); });
          } else {
            self->read();
          }
        });
  }

  void send(const Request& request, Handler handler) {
    if (failure) {
      asio::post(socket_.get_executor(), [self = shared_from_this(), handler = std::move(handler)] {
        if (!self->abandoned_) {
          handler(*self->failure);
        }
      });
      return;
    }
    const std::size_t start = output_.size();
    base::Packer packer(output_);
    packer.pack_fix_uint32(0);
    packer.pack_map(2)
        .pack_uint8(0)
        .pack_uint8(request.type)
        .pack_uint8(1)
        .pack_uint64(first_sync_ + pending_.size());
    output_.append(request.head);
    output_.append(request.payload);
    const std::uint32_t length = htobe32(static_cast<std::uint32_t>(output_.size() - start - 5));
    std::memcpy(output_.data() + start + 1, &length, sizeof length);
    pending_.push_back({std::move(handler), Clock::now()});
    if (!watching_) {
      watch();
    }
    if (writing_.empty()) {
      write();
    }
  }

  void abandon() {
    abandoned_ = true;
    pending_.clear();
    close();
  }

 private:
  struct Pending {
    Handler handler;
    Clock::time_point sent;
  };

  // The timer is left to run out: it then finds nothing pending.
  void close() {
    std::error_code ignored;
    std::ignore = socket_.close(ignored);
  }

  void fail(std::uint32_t code, std::string message) {
    if (failure) {
      return;
    }
    failure = Reply{false, code, std::move(message), {}};
    close();
    for (const Pending& request : std::exchange(pending_, {})) {
      if (request.handler) {
        request.handler(*failure);
      }
    }
  }

  void lose(std::error_code error) {
    if (const std::string refusal = tls_ ? tls_->refusal(error) : ""; !refusal.empty()) {
      fail(code::kMalformed, fmt::format("cannot connect to {} over TLS: {}", name, refusal));
      return;
    }
    fail(code::kLost,
         fmt::format("lost the connection to {}: {}", name,
                     error == asio::error::eof ? "closed by the other side" : error.message()));
  }

  void watch() {
    watching_ = !pending_.empty();
    if (!watching_) {
      return;
    }
    timer_.expires_at(pending_.front().sent + ticks(timeout));
    timer_.async_wait([self = shared_from_this()](std::error_code) {
      if (!self->pending_.empty() && Clock::now() - self->pending_.front().sent >= self->timeout) {
        self->fail(code::kSilent, fmt::format("timeout: no reply from {} in {:g} s", self->name,
                                              self->timeout.count()));
      }
      self->watch();
    });
  }

  void write() {
    if (written_ == writing_.size()) {
      written_ = 0;
      writing_.clear();
      writing_.swap(output_);
    }
    if (writing_.empty()) {
      return;
    }
    const asio::const_buffer bytes(writing_.data() + written_, writing_.size() - written_);
    auto done = [self = shared_from_this()](std::error_code error, std::size_t count) {
      if (error) {
        self->lose(error);
        return;
      }
      self->written_ += count;
      self->write();
    };
    tls_ ? tls_->write_some(bytes, done) : socket_.async_write_some(bytes, done);
  }

  void read() {
    const asio::mutable_buffer room(input_.room(kReadSize), kReadSize);
    auto done = [self = shared_from_this()](std::error_code error, std::size_t count) {
      if (error || self->failure) {
        self->lose(error);
        return;
      }
      self->input_.advance(count);
      try {
        self->digest();
        self->read();
      } catch (const Malformed&) {
        self->fail(code::kMalformed, fmt::format("malformed reply from {}", self->name));
      } catch (const RequestError& refusal) {
        self->fail(refusal.code(), refusal.what());
      }
    };
    tls_ ? tls_->read_some(room, done) : socket_.async_read_some(room, done);
  }

  void digest() {
    std::string_view bytes = input_.view();
    if (greeting_bytes.empty()) {
      check_greeting_start(bytes, name);
      if (bytes.size() < kGreetingSize) {
        return;
      }
      greeting = parse_greeting(bytes, name);
      greeting_bytes = bytes.substr(0, kGreetingSize);
      bytes.remove_prefix(kGreetingSize);
    }
    while (!bytes.empty() && !failure) {
      const auto marker = static_cast<unsigned char>(bytes.front());
      if (marker >= 0x80 && (marker < 0xcc || marker > 0xcf)) {
        throw Malformed();
      }
      const std::size_t prefix = marker < 0x80 ? 1 : 1 + (std::size_t{1} << (marker - 0xccU));
      if (bytes.size() < prefix) {
        break;
      }
      scratch_.parse(bytes.substr(0, prefix));
      const std::uint32_t length = scratch_.root().require_uint32();
      if (length > kLargestPacket) {
        throw Malformed();
      }
      if (bytes.size() - prefix < length) {
        break;
      }
      deliver(bytes.substr(prefix, length));
      bytes.remove_prefix(prefix + length);
    }
    if (bytes.size() != input_.size()) {
      std::memmove(input_.data(), bytes.data(), bytes.size());
      input_.truncate(bytes.size());
    }
  }

  void deliver(std::string_view packet) {
    Reply reply;
    reply.body = packet.substr(scratch_.parse(packet));
    const std::uint32_t type = scratch_.root().at(0).require_uint32();
    const auto slot =
        static_cast<std::uint64_t>(scratch_.root().at(1).integer().value_or(0)) - first_sync_;
    reply.ok = type == 0;
    if (slot >= pending_.size() || !pending_[slot].handler ||
        !(reply.ok || type == kPushType || (type & kErrorFlag) != 0)) {
      throw Malformed();
    }
    if (type == kPushType) {
      return;
    }
    if (!reply.ok) {
      reply.code = type & (kErrorFlag - 1);
      scratch_.parse(reply.body);
      reply.message = scratch_.root().at(0x31).text();
    }
    round_trip = std::min<Seconds>(round_trip, Clock::now() - pending_[slot].sent);
    pending_[slot].handler(reply);
    pending_[slot].handler = nullptr;
    for (; !pending_.empty() && !pending_.front().handler; ++first_sync_) {
      pending_.pop_front();
    }
  }

  Protocol::socket socket_;
  std::unique_ptr<TlsLayer> tls_;
  asio::steady_timer timer_;
  bool watching_ = false;
  bool abandoned_ = false;
  // Replies may overtake each other: the one with sync `first_sync_ + n` belongs to slot n.
  std::deque<Pending> pending_;
  std::uint64_t first_sync_ = 1;
  base::Buffer input_;
  base::Buffer output_;
  base::Buffer writing_;
  std::size_t written_ = 0;
  Document scratch_;
};

Connection::Connection(Loop& loop, const Address& address, Timeouts timeouts)
    : loop_(loop),
      channel_(std::make_shared<Channel>(loop.state_->context, address.text(), timeouts.request)) {
  try {
    if (address.credentials.tls) {
      channel_->secure(*address.credentials.tls, address.host);
    }
    channel_->connect(resolve(loop.state_->context, address));
    const auto deadline = Clock::now() + timeouts.connect;
    loop.wait_until([&] {
      return !is_open() || !channel_->greeting_bytes.empty() || Clock::now() >= deadline;
    });
    if (const auto& failure = channel_->failure) {
      throw RequestError(failure->code, failure->message);
    }
    if (channel_->greeting_bytes.empty()) {
      throw RequestError(
          code::kSilent,
          fmt::format("timeout: no Tarantool greeting from {} in {:g} s; check the host and port{}",
                      name(), timeouts.connect.count(),
                      address.credentials.tls ? "" : ", and whether it needs ?transport=ssl"));
    }
    log_in(*this, channel_->greeting_bytes, address.credentials);
  } catch (const std::system_error& error) {
    throw RequestError(code::kLost,
                       fmt::format("cannot connect to {}: {}", name(), error.code().message()));
  } catch (...) {
    channel_->abandon();
    throw;
  }
}

Connection::~Connection() { channel_->abandon(); }

void Connection::send(const Request& request, Handler handler) {
  channel_->send(request, std::move(handler));
}

Answer Connection::ask(const Request& request) {
  // Shared, because an interrupt leaves the handler behind.
  const auto answer = std::make_shared<std::optional<Answer>>();
  send(request, [answer](const Reply& reply) { answer->emplace(reply); });
  loop_.wait_until([&] { return answer->has_value(); });
  if ((*answer)->status.connection_failed()) {
    (*answer)->checked();
  }
  return std::move(**answer);
}

void Connection::ask_each(std::size_t count, const std::function<Request(std::size_t)>& request,
                          const std::function<void(std::size_t, const Answer&)>& visit) {
  const auto arrived = std::make_shared<std::vector<std::pair<std::size_t, Answer>>>();
  for (std::size_t sent = 0, visited = 0; visited < count;) {
    for (; sent < count && sent - visited < kAskedAtOnce; ++sent) {
      send(request(sent),
           [arrived, sent](const Reply& reply) { arrived->emplace_back(sent, Answer(reply)); });
    }
    loop_.wait_until([&] { return !arrived->empty(); });
    for (const auto& [index, answer] : std::exchange(*arrived, {})) {
      visit(index, answer.status.connection_failed() ? answer.checked() : answer);
      ++visited;
    }
  }
}

bool Connection::is_open() const { return !channel_->failure; }
const Greeting& Connection::greeting() const { return channel_->greeting; }
const std::string& Connection::name() const { return channel_->name; }
Seconds Connection::round_trip() const { return channel_->round_trip; }

}  // namespace ttbulk::iproto
