#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ttbulk::iproto {

struct Credentials {
  // Unset: guest.
  std::optional<std::string> user;
  std::optional<std::string> password;
};

struct Address {
  std::string host;
  std::string port;
  // Of a Unix socket; empty for TCP.
  std::string path;
  Credentials credentials;

  // Never shows the credentials.
  [[nodiscard]] std::string text() const;
};

// Both throw base::UsageError, with a message that holds no password.
[[nodiscard]] Address parse_address(std::string_view uri);
// URIs separated by commas. The first one's credentials serve those that have none.
[[nodiscard]] std::vector<Address> parse_addresses(std::string_view uris);

}  // namespace ttbulk::iproto
