#pragma once

#include <functional>
#include <string>
#include <string_view>

// Where S3 is and who asks, as the AWS tools would have it. Nothing here uses the network.
namespace ttbulk::io {

struct S3Settings {
  // Empty: requests are not signed.
  std::string key_id;
  std::string secret;
  std::string token;
  std::string region;
  // Empty: Amazon's.
  std::string endpoint;
  std::string ca_file;
};

// A variable's value; empty if it is not set.
using Environment = std::function<std::string(const char* name)>;

// From the AWS_* variables, and else the profile in the credentials and config files.
[[nodiscard]] S3Settings find_s3_settings(const Environment& variable);

struct S3Path {
  std::string bucket;
  std::string key;
};

// Throws base::UsageError, with a message that holds no secret.
[[nodiscard]] S3Path parse_s3_url(std::string_view url);

// Whether it can stand in a host's name, as buckets and regions do.
[[nodiscard]] bool is_s3_name(std::string_view name);

// Escaped the one way that SigV4 does it, since libcurl 7 signs a URL as it is given.
[[nodiscard]] std::string s3_escaped(std::string_view text, bool keep_slashes = false);

[[nodiscard]] std::string http_url(const S3Settings& settings, const S3Path& path);

}  // namespace ttbulk::io
