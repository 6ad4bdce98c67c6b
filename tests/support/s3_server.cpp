#include "support/s3_server.hpp"

#include <fmt/core.h>

#include <cctype>
#include <stdexcept>

namespace ttbulk::test {
namespace {

std::string target_of(const std::string& key) {
  std::string target = fmt::format("/{}/", S3Server::bucket);
  for (const char character : key) {
    const auto byte = static_cast<unsigned char>(character);
    const bool plain = std::isalnum(byte) != 0 || std::string_view("/-._~").contains(character);
    target += plain ? std::string(1, character) : fmt::format("%{:02X}", byte);
  }
  return target;
}

}  // namespace

Strings remote_environment(const std::string& endpoint) {
  Strings variables{"AWS_ENDPOINT_URL=" + endpoint, "AWS_SHARED_CREDENTIALS_FILE=/dev/null",
                    "AWS_CONFIG_FILE=/dev/null"};
  for (const std::string name :
       {"http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY",
        "no_proxy", "NO_PROXY", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "AWS_CA_BUNDLE",
        "AWS_ENDPOINT_URL_S3", "AWS_PROFILE", "AWS_REGION", "AWS_DEFAULT_REGION",
        "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}) {
    variables.push_back(name + "=");
  }
  return variables;
}

bool have_s3() {
  static const bool found =
      run({.arguments = {"sh", "-c", "command -v minio && command -v curl"}}).exit_code == 0;
  if (!found) {
    report_skipped("S3, as minio or curl is not on PATH");
  }
  return found;
}

S3Server::S3Server() {
  process_.emplace(Command{
      .arguments = {"minio", "server", "--quiet", "--address", port_.address(), "--certs-dir",
                    directory_.path("certs"), directory_.path("objects")},
      .environment = Strings{fmt::format("MINIO_ROOT_USER={}", key_id),
                             fmt::format("MINIO_ROOT_PASSWORD={}", secret),
                             fmt::format("MINIO_SITE_REGION={}", region), "MINIO_BROWSER=off",
                             "MINIO_UPDATE=off", "MINIO_CI_CD=on", "HOME=" + directory_.path()} +
                     remote_environment(endpoint())});
  wait_until("minio starts", [this] {
    if (!process_->running()) {
      throw std::runtime_error("minio ended:\n" + process_->out() + process_->err());
    }
    return connect_to_port(port_.number()).has_value();
  });
  request(fmt::format("/{}", bucket), {"-X", "PUT", "--retry", "8"});
}

Strings S3Server::environment() const {
  return Strings{fmt::format("AWS_ACCESS_KEY_ID={}", key_id),
                 fmt::format("AWS_SECRET_ACCESS_KEY={}", secret),
                 fmt::format("AWS_REGION={}", region)} +
         remote_environment(endpoint());
}

std::string S3Server::put_file(const std::string& key, const std::string& path) const {
  request(target_of(key), {"--upload-file", path});
  return fmt::format("s3://{}/{}", bucket, key);
}

std::string S3Server::put(const std::string& key, std::string_view bytes) const {
  directory_.write("upload", bytes);
  return put_file(key, directory_.path("upload"));
}

std::string S3Server::get(const std::string& key) const { return request(target_of(key)); }

std::string S3Server::request(const std::string& target, const Strings& flags,
                              const std::string& service) const {
  const Strings unhashed{"--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"};
  const Outcome outcome = run(
      {.arguments = Strings{"curl", "--disable", "--silent", "--show-error", "--fail",
                            "--aws-sigv4", fmt::format("aws:amz:{}:{}", region, service), "--user",
                            fmt::format("{}:{}", key_id, secret), endpoint() + target} +
                    (service == "s3" ? unhashed : Strings()) + flags,
       .environment = remote_environment(endpoint())});
  if (outcome.exit_code != 0) {
    throw std::runtime_error(fmt::format("minio refuses {}: {}", target, outcome.err));
  }
  return outcome.out;
}

}  // namespace ttbulk::test
