#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ttbulk::iproto {

// Each is empty unless it was given.
struct Tls {
  // Without it, the system's authorities are trusted.
  std::string ca_file;
  std::string cert_file;
  std::string key_file;
  // Of the key.
  std::string password;
  std::string password_file;
  std::string ciphers;
  // What the server's certificate must be for, if not the host.
  std::string server_name;

  bool operator==(const Tls&) const = default;
};

struct Credentials {
  // Unset: guest.
  std::optional<std::string> user;
  std::optional<std::string> password;
  // "chap-sha1" or "pap-sha256". Empty: as the server says.
  std::string auth_type;
  // It is here so that a login which is reused for a storage takes its protection along.
  std::optional<Tls> tls;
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
// URIs separated by commas. The first one's credentials serve those that have none. TLS that
// any of them or `flags` asks for serves all, and `flags` overrides their parameters.
[[nodiscard]] std::vector<Address> parse_addresses(std::string_view uris, const Tls& flags = {});

}  // namespace ttbulk::iproto
