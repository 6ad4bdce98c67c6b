#include "ttbulk/io/url.hpp"

#include "catch.hpp"
#include "ttbulk/io/catalog.hpp"

using namespace ttbulk;

TEST_CASE("a name without secrets still says where the input is") {
  const auto [name, shown] = GENERATE(table<std::string, std::string>({
      {"a:b@c?.csv", "a:b@c?.csv"},
      {"HTTPS://ann:s3cret@host:8443/a.csv?sig=s3cret#s3cret", "HTTPS://host:8443/a.csv"},
      {"https://s3cret@host/a.csv", "https://host/a.csv"},
      {"https://ann:s3@cret@host?s3cret", "https://host"},
      {"https://ann:s3/cr?e#t@host/a.csv?s3cret", "https://host/a.csv"},
      {"https://[::1]:80/pkg@2/a.csv?mail=a@s3cret", "https://[::1]:80/pkg@2/a.csv"},
      {"s3://data/a@b:c?d#e.csv", "s3://data/a@b:c?d#e.csv"},
      {"s3://id:s3/cret@data/a.csv", "s3://data/a.csv"},
      {"s3://id:12/s3cret@data/a.csv", "s3://data/a.csv"},
      {"https://ann:/s3cret@host/a.csv", "https://host/a.csv"},
      {"postgresql://ann:s3?c@ret@db:5432/shop", "postgresql://ann@db:5432/shop"},
      {"postgres://ann:s3/cret@db/shop", "postgres://ann@db/shop"},
      {"postgres://ann:12/34@db/shop", "postgres://ann@db/shop"},
      {"postgres://db?password=s3@cret", "postgres://db"},
      {"postgresql://a:1,b:2/shop?password=s3@cret", "postgresql://a:1,b:2/shop"},
      {"postgresql:///shop?pass%77ord=s3cret&host=/run&sslpassword=s3cret&port=1",
       "postgresql:///shop?host=/run&port=1"},
  }));
  CHECK(io::without_secrets(name) == shown);
}

TEST_CASE("a URL's path has neither its host nor its query") {
  CHECK(io::path_of("https://host.json?a.csv").empty());
  CHECK(io::path_of("https://host/a.tsv#2") == "/a.tsv");
  CHECK(io::path_of("s3://data/a?b.tsv") == "/a?b.tsv");
}

TEST_CASE("the catalog gives each URL one name of its own") {
  io::Catalog catalog;
  CHECK(catalog.add("http://host/a?1") == "http://host/a");
  CHECK(catalog.add("http://host/a?2") == "http://host/a#2");
  CHECK(catalog.add("http://host/a?1") == "http://host/a");
  CHECK(catalog.url_of("http://host/a#2") == "http://host/a?2");
}
