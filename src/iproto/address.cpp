#include "ttbulk/iproto/address.hpp"

#include <fmt/core.h>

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

std::optional<Address> try_parse(std::string_view uri) {
  Address address;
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
  if (const auto query = uri.find('?'); query != kNone) {
    if (uri.substr(query) != "?transport=plain") {
      throw base::UsageError("URI parameters other than transport=plain are not supported");
    }
    uri = uri.substr(0, query);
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

}  // namespace

std::string Address::text() const {
  if (!path.empty()) {
    return "unix/:" + path;
  }
  return host.find(':') == kNone ? host + ":" + port : fmt::format("[{}]:{}", host, port);
}

Address parse_address(std::string_view uri) {
  if (auto address = try_parse(uri)) {
    return *address;
  }
  // Without an @, whatever follows a colon may be a password that lost its host.
  const auto at = uri.rfind('@');
  const std::string_view shown = at == kNone ? uri.substr(0, uri.find(':')) : uri.substr(at + 1);
  throw base::UsageError(fmt::format(
      "the URI with {} is not valid: expected [user[:password]@]host:port or the path of a socket",
      base::quoted(shown)));
}

std::vector<Address> parse_addresses(std::string_view uris) {
  std::vector<Address> addresses;
  std::size_t search_from = 0;
  for (;;) {
    const auto comma = uris.find(',', search_from);
    const std::string_view uri = base::trimmed(uris.substr(0, comma));
    const bool lacks_login = addresses.empty() && uri.find('@') == kNone;
    if (comma != kNone && (lacks_login || !try_parse(uri)) && uris.find('@', comma) != kNone) {
      search_from = comma + 1;  // The comma is part of a password.
      continue;
    }
    addresses.push_back(parse_address(uri));
    if (!addresses.back().credentials.user) {
      addresses.back().credentials = addresses.front().credentials;
    }
    if (comma == kNone) {
      return addresses;
    }
    uris.remove_prefix(comma + 1);
    search_from = 0;
  }
}

}  // namespace ttbulk::iproto
