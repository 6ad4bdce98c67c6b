#include "ttbulk/iproto/address.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::iproto {
namespace {

constexpr auto kNone = std::string_view::npos;

bool consume(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

bool is_port(std::string_view text) {
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), port);
  return error == std::errc() && end == text.data() + text.size() && port != 0;
}

bool is_path(std::string_view text) {
  return text.starts_with('/') || text.starts_with("./") || text.starts_with("../");
}

struct TlsParameter {
  std::string_view name;
  std::string Tls::* member;
};

// Tarantool's own, and one for the name check that it does not have.
constexpr std::array kTlsParameters{
    TlsParameter{"ssl_ca_file=", &Tls::ca_file},
    TlsParameter{"ssl_cert_file=", &Tls::cert_file},
    TlsParameter{"ssl_key_file=", &Tls::key_file},
    TlsParameter{"ssl_password=", &Tls::password},
    TlsParameter{"ssl_password_file=", &Tls::password_file},
    TlsParameter{"ssl_ciphers=", &Tls::ciphers},
    TlsParameter{"ssl_server_name=", &Tls::server_name},
};

// A password may hold a ?, and a parameter an @.
std::size_t query_start(std::string_view uri) {
  const std::size_t at = uri.rfind('@');
  return std::min({uri.find("?transport="), uri.find("?auth_type="), uri.find("?ssl_"),
                   uri.find("?password="), uri.find('?', at == kNone ? 0 : at)});
}

void take_parameter(std::string_view parameter, Credentials& credentials) {
  if (parameter == "auth_type=chap-sha1" || parameter == "auth_type=pap-sha256") {
    credentials.auth_type = parameter.substr(parameter.find('=') + 1);
    return;
  }
  if (parameter == "transport=plain") {
    return;
  }
  Tls& tls = credentials.tls ? *credentials.tls : credentials.tls.emplace();
  for (const auto& [name, member] : kTlsParameters) {
    if (consume(parameter, name)) {
      tls.*member = parameter;
      return;
    }
  }
  if (parameter != "transport=ssl") {
    throw base::UsageError(
        "a URI parameter is not supported; these are: transport=plain or ssl, auth_type=chap-sha1 "
        "or pap-sha256, ssl_ca_file, ssl_cert_file, ssl_key_file, ssl_password, ssl_password_file, "
        "ssl_ciphers, ssl_server_name");
  }
}

std::optional<Address> try_parse(std::string_view uri) {
  Address address;
  for (std::size_t mark = query_start(uri); mark != kNone; mark = uri.find('&', mark + 1)) {
    take_parameter(uri.substr(mark + 1, uri.find('&', mark + 1) - mark - 1), address.credentials);
  }
  uri = uri.substr(0, query_start(uri));
  bool unix_socket = consume(uri, "unix://");
  consume(uri, "tcp://");
  if (const auto at = uri.rfind('@'); at != kNone && !is_path(uri) && !uri.starts_with("unix/:")) {
    const std::string_view login = uri.substr(0, at);
    const auto colon = login.find(':');
    address.credentials.user = login.substr(0, colon);
    if (colon != kNone) {
      address.credentials.password = login.substr(colon + 1);
    }
    uri.remove_prefix(at + 1);
  }
  unix_socket = consume(uri, "unix/:") || consume(uri, "unix://") || unix_socket;
  if (unix_socket || is_path(uri)) {
    address.path = uri;
    return uri.empty() ? std::nullopt : std::optional(address);
  }
  const auto colon = uri.rfind(':');
  address.port = colon == kNone ? uri : uri.substr(colon + 1);
  std::string_view host = colon == kNone || colon == 0 ? "localhost" : uri.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (host.find_first_of(":/ ") != kNone) {
    return std::nullopt;
  }
  address.host = host;
  return is_port(address.port) ? std::optional(address) : std::nullopt;
}

std::vector<Address> split_addresses(std::string_view uris) {
  std::vector<Address> addresses;
  std::size_t search_from = 0;
  for (;;) {
    const auto comma = uris.find(',', search_from);
    const std::string_view uri = base::trimmed(uris.substr(0, comma));
    const bool lacks_login = addresses.empty() && !uri.contains('@');
    if (comma != kNone && uris.find('@', comma) != kNone && (lacks_login || !try_parse(uri))) {
      search_from = comma + 1;  // The comma is part of a password.
      continue;
    }
    if (!addresses.empty() && !addresses.back().credentials.tls.value_or(Tls()).password.empty() &&
        !try_parse(uri)) {
      throw base::UsageError(
          "the URI after ssl_password is not valid; a password with a comma needs "
          "ssl_password_file");
    }
    addresses.push_back(parse_address(uri));
    if (comma == kNone) {
      return addresses;
    }
    uris.remove_prefix(comma + 1);
    search_from = 0;
  }
}

void inherit(Credentials& own, const Credentials& shared, const Tls& flags) {
  if (!own.user) {
    own.user = shared.user;
    own.password = shared.password;
  }
  own.auth_type = own.auth_type.empty() ? shared.auth_type : own.auth_type;
  own.tls = own.tls ? own.tls : shared.tls;
  if (!own.tls) {
    if (own.auth_type == "pap-sha256") {
      throw base::UsageError("pap-sha256 sends the password itself, so it needs transport=ssl");
    }
    return;
  }
  Tls& tls = *own.tls;
  for (const auto& [name, member] : kTlsParameters) {
    tls.*member = (flags.*member).empty() ? tls.*member : flags.*member;
  }
  if (tls.cert_file.empty() && !tls.key_file.empty()) {
    throw base::UsageError("a key needs its certificate: give --sslcertfile");
  }
}

}  // namespace

std::string Address::text() const {
  if (!path.empty()) {
    return "unix/:" + path;
  }
  return host.contains(':') ? fmt::format("[{}]:{}", host, port) : host + ":" + port;
}

Address parse_address(std::string_view uri) {
  if (auto address = try_parse(uri)) {
    return *address;
  }
  uri = uri.substr(0, query_start(uri));
  // Without an @, whatever follows a colon may be a password that lost its host.
  const auto at = uri.rfind('@');
  const std::string_view shown = at == kNone ? uri.substr(0, uri.find(':')) : uri.substr(at + 1);
  throw base::UsageError(fmt::format(
      "the URI with {} is not valid: expected [user[:password]@]host:port or the path of a socket",
      base::quoted(shown)));
}

std::vector<Address> parse_addresses(std::string_view uris, const Tls& flags) {
  std::vector<Address> addresses = split_addresses(uris);
  Credentials shared = addresses.front().credentials;
  for (const Address& address : addresses) {
    shared.tls = shared.tls ? shared.tls : address.credentials.tls;
    shared.auth_type = shared.auth_type.empty() ? address.credentials.auth_type : shared.auth_type;
  }
  if (!shared.tls && flags != Tls()) {
    shared.tls.emplace();
  }
  if (shared.tls && (uris.contains("?transport=plain") || uris.contains("&transport=plain"))) {
    throw base::UsageError("transport=plain contradicts the TLS that is also asked for");
  }
  for (Address& address : addresses) {
    inherit(address.credentials, shared, flags);
  }
  return addresses;
}

}  // namespace ttbulk::iproto
