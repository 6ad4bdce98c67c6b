#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ttbulk/base/file.hpp"

namespace ttbulk::test {

// A loopback port, kept for one server's use across its restarts. It is bound but refuses
// connections until somebody listens on it.
class Port {
 public:
  Port();

  [[nodiscard]] std::uint16_t number() const { return number_; }
  // "127.0.0.1:PORT"
  [[nodiscard]] std::string address() const;
  // Listens on the port from this process; returns the descriptor to accept on.
  [[nodiscard]] int listen() const;

 private:
  base::File socket_;
  std::uint16_t number_ = 0;
};

// Turns Nagle's algorithm off.
void send_promptly(const base::File& socket);

// Each is empty if nobody listens there.
[[nodiscard]] std::optional<base::File> connect_to_port(std::uint16_t loopback_port);
[[nodiscard]] std::optional<base::File> connect_to_path(const std::string& path);

}  // namespace ttbulk::test
