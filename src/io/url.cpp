#include "ttbulk/io/url.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "ttbulk/base/text.hpp"

namespace ttbulk::io {
namespace {

using namespace std::string_view_literals;

constexpr auto kNone = std::string_view::npos;

constexpr std::array kSchemes{
    std::pair{"http://"sv, Scheme::http},
    std::pair{"https://"sv, Scheme::http},
    std::pair{"s3://"sv, Scheme::s3},
    std::pair{"postgresql://"sv, Scheme::postgres},
    std::pair{"postgres://"sv, Scheme::postgres},
};

constexpr std::array kPlaceParameters{"host"sv,   "hostaddr"sv, "port"sv,
                                      "dbname"sv, "user"sv,     "service"sv};

struct Parts {
  std::string_view scheme;
  std::string_view user_info;
  // The host and the path.
  std::string_view place;
  std::string_view query;
};

// Whether what follows a colon is no port, and so the start of a password.
bool has_password(std::string_view authority) {
  const std::size_t colon = authority.find(':');
  // A comma parts PostgreSQL's hosts.
  const std::size_t stray = authority.find_first_not_of("0123456789", colon + 1);
  return colon != kNone && !authority.starts_with('[') &&
         (stray != kNone ? authority[stray] != ',' : authority.ends_with(':'));
}

// Where the user and password end. People leave / ? # and @ in passwords unescaped, and such a URL
// must not be shown even though it will fail.
std::size_t user_info_end(std::string_view rest, Scheme scheme) {
  const std::string_view authority = rest.substr(0, rest.find_first_of("/?#"));
  if (const std::size_t at = authority.rfind('@'); at != kNone && scheme == Scheme::http) {
    return at;
  }
  const std::size_t first_at = rest.find('@');
  // A database's name has no @, though a parameter's value may.
  const bool has_login = has_password(authority) ||
                         authority.find_first_of(scheme == Scheme::s3 ? ":@" : "@") != kNone ||
                         (scheme == Scheme::postgres && first_at < rest.find('=', rest.find('?')));
  return has_login ? rest.rfind('@', rest.find('?', first_at)) : kNone;
}

Parts split(std::string_view url, Scheme scheme) {
  Parts parts{.scheme = url.substr(0, url.find("//") + 2)};
  std::string_view rest = url.substr(parts.scheme.size());
  if (const std::size_t at = user_info_end(rest, scheme); at != kNone) {
    parts.user_info = rest.substr(0, at);
    rest.remove_prefix(at + 1);
  }
  // An S3 key is taken as it is written.
  const std::size_t end = scheme == Scheme::s3     ? kNone
                          : scheme == Scheme::http ? rest.find_first_of("?#")
                                                   : rest.find('?');
  parts.place = rest.substr(0, end);
  parts.query = end == kNone ? "" : rest.substr(end + 1);
  return parts;
}

std::string place_parameters(std::string_view query) {
  std::string kept;
  while (!query.empty()) {
    const std::string_view parameter = query.substr(0, query.find('&'));
    if (std::ranges::contains(kPlaceParameters, parameter.substr(0, parameter.find('=')))) {
      kept.append(kept.empty() ? "?" : "&").append(parameter);
    }
    query.remove_prefix(std::min(parameter.size() + 1, query.size()));
  }
  return kept;
}

}  // namespace

Scheme scheme_of(std::string_view name) {
  for (const auto& [prefix, scheme] : kSchemes) {
    if (base::equal_ignoring_case(name.substr(0, prefix.size()), prefix)) {
      return scheme;
    }
  }
  return Scheme::none;
}

std::string without_secrets(std::string_view name) {
  const Scheme scheme = scheme_of(name);
  if (scheme == Scheme::none) {
    return std::string(name);
  }
  const Parts parts = split(name, scheme);
  std::string shown(parts.scheme);
  if (scheme != Scheme::postgres) {
    return shown.append(parts.place);
  }
  const std::string_view user = parts.user_info.substr(0, parts.user_info.find_first_of(":?"));
  shown.append(user).append(user.empty() ? "" : "@");
  return shown.append(parts.place).append(place_parameters(parts.query));
}

void refuse_other_address(std::string_view name, std::string_view way_out) {
  const std::size_t scheme_end = name.find("://");
  const std::string_view scheme = name.substr(0, scheme_end);
  if (scheme_end != kNone && scheme.find_first_of("/=@") == kNone) {
    throw base::UsageError(fmt::format("a name that starts with {} is not supported: {}",
                                       base::quoted(name.substr(0, scheme_end + 3)), way_out));
  }
  if (scheme_end != kNone || name.contains("password=")) {
    throw base::UsageError(fmt::format("a connection string is not supported: {}", way_out));
  }
}

std::string path_of(std::string_view name) {
  const Scheme scheme = scheme_of(name);
  if (scheme == Scheme::none) {
    return std::string(name);
  }
  const std::string_view place = split(name, scheme).place;
  return std::string(place.substr(std::min(place.find('/'), place.size())));
}

}  // namespace ttbulk::io
