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
