#include "ttbulk/iproto/address.hpp"

#include "catch.hpp"
#include "ttbulk/iproto/document.hpp"

using namespace ttbulk;
using Catch::Contains;

TEST_CASE("every spelling of a URI names its address and login") {
  const auto [uri, text, user, password] =
      GENERATE(table<std::string, std::string, std::string, std::string>({
          {"3301", "localhost:3301", "", ""},
          {"db:3301", "db:3301", "", ""},
          {"tcp://ann:s3cret@db:3301", "db:3301", "ann", "s3cret"},
          {"ann@[::1]:3301", "[::1]:3301", "ann", ""},
          {"ann:a@b:c,d@db:1?transport=plain", "db:1", "ann", "a@b:c,d"},
          {"unix/:./t.sock", "unix/:./t.sock", "", ""},
          {"ann:pw@unix/:/run/t.sock", "unix/:/run/t.sock", "ann", "pw"},
          {"unix:///run/t.sock", "unix/:/run/t.sock", "", ""},
          {"/run/t@1.sock", "unix/:/run/t@1.sock", "", ""},
      }));
  const auto addresses = iproto::parse_addresses(uri);
  REQUIRE(addresses.size() == 1);
  CHECK(addresses[0].text() == text);
  CHECK(addresses[0].credentials.user.value_or("") == user);
  CHECK(addresses[0].credentials.password.value_or("") == password);
}

TEST_CASE("later URIs borrow the first one's login") {
  const auto addresses = iproto::parse_addresses("ann:pw@a:1,b:2,bob:x@c:3");
  REQUIRE(addresses.size() == 3);
  CHECK(addresses[1].credentials.password == "pw");
  CHECK(addresses[2].credentials.user == "bob");
}

TEST_CASE("TLS that is asked for anywhere serves every address") {
  const auto addresses = iproto::parse_addresses(
      "ann:a?b@a:1,b:2?transport=ssl&ssl_ca_file=/x@y/ca&ssl_ciphers=A:B", {.ciphers = "C"});
  REQUIRE(addresses.size() == 2);
  for (const iproto::Address& address : addresses) {
    CHECK(address.credentials.password == "a?b");
    CHECK(address.credentials.tls == iproto::Tls{.ca_file = "/x@y/ca", .ciphers = "C"});
  }
  CHECK(iproto::parse_addresses("a:1", {.ca_file = "ca"}).front().credentials.tls);
  CHECK(!iproto::parse_addresses("a:1").front().credentials.tls);
}

TEST_CASE("parameters that are unknown or at odds are refused without showing a password") {
  const auto [uri, reason] = GENERATE(table<std::string, std::string>({
      {"a:1?transport=tls", "not supported"},
      {"a:1?password=s3cret", "not supported"},
      {"a:1?password=x@s3cret", "not supported"},
      {"a:1?ssl_password=x,s3cret", "ssl_password_file"},
      {"a:1?transport=plain&ssl_password=s3cret", "contradicts"},
      {"a:1?ssl_key_file=key", "needs its certificate"},
      {"ann:s3cret@a:1?auth_type=pap-sha256", "needs transport=ssl"},
      {"ann@a?ssl_password=x@s3cret", "is not valid"},
  }));
  CHECK_THROWS_WITH(iproto::parse_addresses(uri), Contains(reason) && !Contains("s3cret"));
}

TEST_CASE("a bad URI is refused without showing its password") {
  const std::string uri =
      GENERATE("ann:s3cret@db", "ann:s3cret", "ann:s3cret@db:99999", "ann:s3cret@");
  CHECK_THROWS_WITH(iproto::parse_addresses(uri), Contains("is not valid") && !Contains("s3cret"));
}

TEST_CASE("msgpack that is cut or lies about its size is malformed") {
  const std::string bytes = GENERATE(as<std::string>(), "", "\x92\x01", "\xdd\xff\xff\xff\xff",
                                     "\xc1", std::string(2000, '\x91'));
  CHECK_THROWS_AS(iproto::Document(bytes), iproto::Malformed);
}
