#include "io/http/s3.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <cstdlib>

#include "ttbulk/base/log.hpp"
#include "ttbulk/io/catalog.hpp"

namespace ttbulk::io {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

Request request_for(const S3Call& call, const S3Settings& settings) {
  Request request{.method = call.method,
                  .url = http_url(settings, call.path),
                  .headers = call.headers,
                  .body = call.body,
                  .ca_file = settings.ca_file};
  char separator = '?';
  for (const auto& [name, value] : call.query) {
    request.url += fmt::format("{}{}={}", std::exchange(separator, '&'), name, s3_escaped(value));
  }
  if (call.body) {
    request.headers.emplace_back("Content-Type: application/octet-stream");
  }
  if (!settings.key_id.empty()) {
    request.user = settings.key_id;
    request.password = settings.secret;
    request.signing = fmt::format("aws:amz:{}:s3", settings.region);
    // S3 demands this header, and libcurl 7 does not add it.
    request.headers.push_back("x-amz-content-sha256: " + sha256(call.body.value_or("")));
    if (!settings.token.empty()) {
      request.headers.push_back("x-amz-security-token: " + settings.token);
    }
  }
  return request;
}

// Empty unless the answer is a whole document.
pugi::xml_document read_xml(Exchange& answer) {
  pugi::xml_document xml;
  if (const std::string text = answer.read_all(); !xml.load_buffer(text.data(), text.size())) {
    xml.reset();
  }
  return xml;
}

// Only these two elements are shown: the others may repeat the request, token and all.
[[noreturn]] void refuse(const Exchange& answer, pugi::xml_node error, std::string_view advice) {
  const std::string code = error.child_value("Code");
  const std::string reason = code.empty()
                                 ? answer.status_text()
                                 : fmt::format("{}: {:.400}", code, error.child_value("Message"));
  throw S3Refusal(reason + std::string(advice), answer.status(),
                  code == "RequestTimeout" || code == "InternalError" || code == "SlowDown");
}

}  // namespace

std::unique_ptr<Exchange> call_s3(const Client& client, const S3Call& call) {
  Session& session = client.remote().catalog->session();
  S3Settings settings;
  try {
    settings = find_s3_settings(variable);
  } catch (const base::Error& error) {
    throw Broken(error.what(), false);
  }
  for (bool corrected = false;; corrected = true) {
    const std::string learned = session.region_of(call.path.bucket);
    settings.region = learned.empty() ? settings.region : learned;
    auto answer = client.send(request_for(call, settings));
    if (answer->status() / 100 == 2 || answer->carries_object()) {
      return answer;
    }
    const pugi::xml_document xml = read_xml(*answer);
    std::string region = answer->header("x-amz-bucket-region");
    region = region.empty() ? xml.child("Error").child_value("Region") : region;
    if (corrected || !is_s3_name(region) || region == settings.region) {
      refuse(*answer, xml.child("Error"),
             answer->status() == 403 && settings.key_id.empty()
                 ? " (no keys were found: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
                   "AWS_PROFILE)"
                 : "");
    }
    base::detail(fmt::format("bucket {} is in the region {}", call.path.bucket, region));
    session.note_region(call.path.bucket, region);
  }
}

pugi::xml_document ask_s3(const Client& client, const S3Call& call, std::string_view root) {
  const auto answer = call_s3(client, call);
  pugi::xml_document xml = read_xml(*answer);
  // S3 sends its status before a long task has ended, and may then report a failure.
  if (xml.first_child().name() != root) {
    const pugi::xml_node error = xml.child("Error");
    refuse(*answer, error, error.empty() ? ", but no S3 answer; check AWS_ENDPOINT_URL" : "");
  }
  return xml;
}

}  // namespace ttbulk::io
