#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "ttbulk/iproto/connection.hpp"

namespace ttbulk::iproto {

constexpr std::size_t kGreetingSize = 128;

// Throws RequestError as soon as the first bytes show that `peer` is no Tarantool binary port.
void check_greeting_start(std::string_view bytes, std::string_view peer);
[[nodiscard]] Greeting parse_greeting(std::string_view bytes, std::string_view peer);
// Throws RequestError. The password itself, as pap-sha256 has it, goes only over TLS.
void log_in(Connection& connection, std::string_view greeting, const Credentials& credentials);

}  // namespace ttbulk::iproto
