#if TTBULK_HTTP

#include "io/http/s3_settings.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <filesystem>
#include <map>

#include "catch.hpp"
#include "ttbulk/base/file.hpp"

using namespace ttbulk;
using Catch::Contains;

namespace {

io::S3Settings settings_of(std::map<std::string, std::string> variables,
                           std::string_view credentials = "", std::string_view config = "") {
  const auto keep = [&](const char* variable, std::string_view text) {
    base::File file = base::nameless_file(std::filesystem::temp_directory_path());
    file.write(text);
    variables[variable] = fmt::format("/proc/self/fd/{}", file.descriptor());
    return file;
  };
  const base::File first = keep("AWS_SHARED_CREDENTIALS_FILE", credentials);
  const base::File second = keep("AWS_CONFIG_FILE", config);
  return io::find_s3_settings([&](const char* name) { return variables[name]; });
}

}  // namespace

TEST_CASE("Amazon has the bucket in the host where it can, and another endpoint in the path") {
  const auto url = [](const io::S3Settings& settings, std::string_view name) {
    return io::http_url(settings, io::parse_s3_url(name));
  };
  CHECK(url(settings_of({}), "s3://data/a b+/\xc3\xa9") ==
        "https://data.s3.us-east-1.amazonaws.com/a%20b%2B/%C3%A9");
  CHECK(url({.region = "eu-west-1"}, "s3://my.data/a") ==
        "https://s3.eu-west-1.amazonaws.com/my.data/a");
  CHECK(url({.region = "cn-north-1"}, "s3://data") ==
        "https://data.s3.cn-north-1.amazonaws.com.cn/");
  CHECK(url({.endpoint = "http://store:9000/"}, "s3://data//a") == "http://store:9000/data//a");
}

TEST_CASE("variables come before the credentials file, and that before the config file") {
  const std::string credentials =
      "[default]\r\naws_access_key_id=A\r\naws_secret_access_key = a=\r\naws_session_token=T\r\n"
      "# [etl]\n[ etl ]\n  AWS_ACCESS_KEY_ID = B\n  aws_secret_access_key = b\n";
  const std::string config =
      "[default]\nregion=one\n[profile etl]\naws_access_key_id=C\ns3 =\n  region = no\nregion=two\n"
      "services=own\n[services own]\ns3 =\n  endpoint_url = http://store\n";
  const io::S3Settings usual = settings_of({}, credentials, config);
  CHECK(usual.key_id + usual.secret + usual.token + usual.region + usual.endpoint == "Aa=Tone");
  const io::S3Settings named = settings_of({{"AWS_PROFILE", "etl"}}, credentials, config);
  CHECK(named.key_id + named.secret + named.token + named.region + named.endpoint ==
        "Bbtwohttp://store");
  const io::S3Settings given = settings_of(
      {{"AWS_ACCESS_KEY_ID", "D"}, {"AWS_SECRET_ACCESS_KEY", "d"}, {"AWS_DEFAULT_REGION", "three"}},
      credentials, config);
  CHECK(given.key_id + given.secret + given.token + given.region == "Ddthree");
}

TEST_CASE("settings that cannot work are refused, and not taken for anonymous access") {
  CHECK_THROWS_WITH(settings_of({{"AWS_ACCESS_KEY_ID", "A"}}), Contains("needs both"));
  CHECK_THROWS_WITH(settings_of({}, "", "[default]\nsso_session = x"),
                    Contains("export-credentials"));
  CHECK_THROWS_WITH(settings_of({{"AWS_REGION", "a/b"}}), Contains("no AWS region"));
  CHECK_THROWS_WITH(settings_of({{"AWS_ENDPOINT_URL", "store:9000"}}), Contains("must be like"));
}

#endif
