#include "support/socket.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "ttbulk/base/error.hpp"

namespace ttbulk::test {
namespace {

base::File make_socket(int family) {
  return {::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"};
}

sockaddr_in loopback(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

template <class Address>
std::optional<base::File> connect_to(int family, const Address& address) {
  base::File socket = make_socket(family);
  if (::connect(socket.descriptor(), reinterpret_cast<const sockaddr*>(&address), sizeof address) !=
      0) {
    return std::nullopt;
  }
  return socket;
}

}  // namespace

Port::Port() : socket_(make_socket(AF_INET)) {
  // SO_REUSEADDR lets a server bind the port too, while the kernel gives it to nobody else.
  const int yes = 1;
  ::setsockopt(socket_.descriptor(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(socket_.descriptor(), generic, size) != 0 ||
      ::getsockname(socket_.descriptor(), generic, &size) != 0) {
    base::throw_errno("reserve", "a port");
  }
  number_ = ntohs(address.sin_port);
}

std::string Port::address() const { return "127.0.0.1:" + std::to_string(number_); }

int Port::listen() const {
  if (::listen(socket_.descriptor(), SOMAXCONN) != 0) {
    base::throw_errno("listen on", address());
  }
  return socket_.descriptor();
}

void send_promptly(const base::File& socket) {
  const int yes = 1;
  ::setsockopt(socket.descriptor(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
}

std::optional<base::File> connect_to_port(std::uint16_t loopback_port) {
  return connect_to(AF_INET, loopback(loopback_port));
}

std::optional<base::File> connect_to_path(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  std::optional<base::File> socket = connect_to(AF_UNIX, address);
  if (socket) {
    const timeval patience{.tv_sec = 300};
    ::setsockopt(socket->descriptor(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  }
  return socket;
}

}  // namespace ttbulk::test
