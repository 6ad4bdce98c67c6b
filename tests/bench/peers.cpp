#include "bench/peers.hpp"

// GCC inlines this header's strncpy and snprintf, and then warns of them.
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wrestrict"
#pragma GCC diagnostic ignored "-Wstringop-truncation"
#endif
#include <csv.h>
#include <endian.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <deque>
#include <stdexcept>
#include <thread>

#include "support/socket.hpp"
#include "ttbulk/base/buffer.hpp"
#include "ttbulk/base/error.hpp"

namespace ttbulk::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kRequestsInFlight = 8;
constexpr std::size_t kGreetingBytes = 128;

base::File connect(std::uint16_t port) {
  auto socket = test::connect_to_port(port);
  if (!socket) {
    throw base::Error("the server refuses connections");
  }
  test::send_promptly(*socket);
  return std::move(*socket);
}

bool read_more(base::File& file, std::size_t count, base::Buffer& into) {
  for (std::size_t got = 1; count != 0 && got != 0; count -= got) {
    got = file.read(into.room(count), count);
    into.advance(got);
  }
  return count == 0;
}

// Tarantool and the request files both write a packet's length in five bytes.
bool read_packet(base::File& file, base::Buffer& packet) {
  packet.clear();
  if (!read_more(file, 5, packet)) {
    return false;
  }
  std::uint32_t length = 0;
  std::memcpy(&length, packet.data() + 1, sizeof length);
  return read_more(file, be32toh(length), packet);
}

// Reads on while earlier bytes wait, so that the delay does not limit the bandwidth.
void forward(base::File& from, base::File& to, Clock::duration delay) {
  std::deque<std::pair<Clock::time_point, std::string>> waiting;
  std::string block(std::size_t{256} * 1024, 0);
  try {
    for (bool open = true; open || !waiting.empty();) {
      const std::chrono::nanoseconds left =
          waiting.empty() ? delay : std::max(waiting.front().first - Clock::now(), {});
      const timespec timeout{.tv_nsec = left.count()};
      pollfd readable{.fd = open ? from.descriptor() : -1, .events = POLLIN};
      if (::ppoll(&readable, 1, &timeout, nullptr) > 0) {
        const std::size_t size = from.read(block.data(), block.size());
        waiting.emplace_back(Clock::now() + delay, block.substr(0, size));
        open = size != 0;
      }
      for (; !waiting.empty() && waiting.front().first <= Clock::now(); waiting.pop_front()) {
        to.write(waiting.front().second);
      }
    }
  } catch (const base::Error&) {  // NOLINT(bugprone-empty-catch)
    // One side has hung up, and the other learns it below.
  }
  ::shutdown(to.descriptor(), SHUT_RDWR);
}

}  // namespace

void replay(const std::string& path, std::uint16_t port) {
  base::File requests(path, O_RDONLY);
  base::File server = connect(port);
  base::Buffer packet;
  read_more(server, kGreetingBytes, packet);
  for (int in_flight = 0;; --in_flight) {
    for (; in_flight < kRequestsInFlight && read_packet(requests, packet); ++in_flight) {
      server.write(packet.view());
    }
    // A failed request needs no attention here: the check of the stored rows finds it.
    if (in_flight == 0 || !read_packet(server, packet)) {
      return;
    }
  }
}

long parse_with_fccp(const std::string& path) {
  io::CSVReader<8, io::trim_chars<>, io::double_quote_escape<',', '"'>> reader(path);
  reader.next_line();
  std::uint64_t id = 0;
  char* name = nullptr;
  char* email = nullptr;
  char* street = nullptr;
  long joined = 0;
  double balance = 0;
  char* active = nullptr;
  unsigned bucket = 0;
  long rows = 0;
  while (reader.read_row(id, name, email, street, joined, balance, active, bucket)) {
    // Using every value keeps the compiler from dropping its conversion.
    const bool sound = id == static_cast<std::uint64_t>(rows) + 1 && *name != 0 && *email != 0 &&
                       *street != 0 && joined > 0 && balance > 0 && bucket > 0 &&
                       (*active == 't' || *active == 'f');
    rows += sound ? 1 : 0;
  }
  return rows;
}

void relay_with_delay(base::File& client, std::uint16_t port,
                      std::chrono::milliseconds round_trip) {
  base::File server = connect(port);
  test::send_promptly(client);
  const std::jthread replies([&] { forward(server, client, round_trip / 2); });
  forward(client, server, round_trip / 2);
}

}  // namespace ttbulk::bench
