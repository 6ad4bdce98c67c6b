#include "io/http/s3_settings.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <sstream>

#include "ttbulk/base/file.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/io/url.hpp"

namespace ttbulk::io {
namespace {

constexpr auto kNone = std::string_view::npos;

// A setting that is indented under another is named like "s3.endpoint_url".
using Section = std::map<std::string, std::string>;
using Sections = std::map<std::string, Section>;

Sections read_sections(const std::string& path) {
  Sections sections;
  std::error_code unknown;
  std::istringstream lines(
      std::filesystem::exists(path, unknown) ? base::File(path, O_RDONLY).read_all() : "");
  std::string section;
  std::string parent;
  for (std::string line; std::getline(lines, line);) {
    const std::string_view text = base::trimmed(std::string_view(line).substr(0, line.find('\r')));
    const std::size_t equals = text.find('=');
    if (text.starts_with('[')) {
      section = base::trimmed(text.substr(1, text.find(']') - 1));
      sections[section];
      parent.clear();
    } else if (equals != kNone && !text.starts_with('#') && !text.starts_with(';')) {
      std::string name(base::trimmed(text.substr(0, equals)));
      std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
      const std::string_view value = base::trimmed(text.substr(equals + 1));
      const bool nested = !parent.empty() && text.data() != line.data();
      sections[section][nested ? parent + name : name] = value;
      if (!nested) {
        parent = value.empty() ? name + "." : "";
      }
    }
  }
  return sections;
}

std::string first_of(std::initializer_list<std::string> values) {
  const auto* found = std::ranges::find_if_not(values, &std::string::empty);
  return found == values.end() ? "" : *found;
}

Section find_profile(const Environment& variable) {
  const auto read = [&](const char* override_name, const std::string& file) {
    const std::string home = variable("HOME");
    return read_sections(
        first_of({variable(override_name), home.empty() ? "" : home + "/.aws/" + file}));
  };
  Sections credentials = read("AWS_SHARED_CREDENTIALS_FILE", "credentials");
  Sections config = read("AWS_CONFIG_FILE", "config");
  const std::string name = first_of({variable("AWS_PROFILE"), "default"});
  const std::string heading = "profile " + name;
  if (name != "default" && !credentials.contains(name) && !config.contains(heading)) {
    throw base::Error(fmt::format(
        "AWS_PROFILE names {}, which neither the credentials file nor the config file has",
        base::quoted(name)));
  }
  Section profile = credentials[name];
  profile.merge(config[name == "default" && !config.contains(heading) ? name : heading]);
  profile["endpoint_url"] = first_of(
      {config["services " + profile["services"]]["s3.endpoint_url"], profile["endpoint_url"]});
  return profile;
}

void take_keys(S3Settings& settings, const Environment& variable, Section& profile) {
  settings.key_id = variable("AWS_ACCESS_KEY_ID");
  settings.secret = variable("AWS_SECRET_ACCESS_KEY");
  settings.token = variable("AWS_SESSION_TOKEN");
  if (settings.key_id.empty() && settings.secret.empty()) {
    settings.key_id = profile["aws_access_key_id"];
    settings.secret = profile["aws_secret_access_key"];
    settings.token = profile["aws_session_token"];
    for (const char* way : {"role_arn", "sso_session", "sso_start_url", "credential_process"}) {
      if (settings.key_id.empty() && profile.contains(way)) {
        throw base::Error(
            fmt::format("the AWS profile gets its keys by {}; first run: eval \"$(aws configure "
                        "export-credentials --format env)\"",
                        way));
      }
    }
  }
  if (settings.key_id.empty() != settings.secret.empty()) {
    throw base::Error("S3 needs both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither");
  }
  if ((settings.key_id + settings.token).find_first_of("\r\n") != kNone) {
    throw base::Error("AWS_ACCESS_KEY_ID or AWS_SESSION_TOKEN holds a line break");
  }
}

}  // namespace

S3Settings find_s3_settings(const Environment& variable) {
  Section profile = find_profile(variable);
  S3Settings settings{.region = first_of({variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"),
                                          profile["region"], "us-east-1"}),
                      .endpoint = first_of({variable("AWS_ENDPOINT_URL_S3"),
                                            variable("AWS_ENDPOINT_URL"), profile["endpoint_url"]}),
                      .ca_file = first_of({variable("AWS_CA_BUNDLE"), profile["ca_bundle"]})};
  take_keys(settings, variable, profile);
  if (!is_s3_name(settings.region)) {
    throw base::Error(fmt::format("{} is no AWS region", base::quoted(settings.region)));
  }
  if (!settings.endpoint.empty() && (scheme_of(settings.endpoint) != Scheme::http ||
                                     without_secrets(settings.endpoint) != settings.endpoint)) {
    throw base::Error("AWS_ENDPOINT_URL must be like https://host:port, with no login or query");
  }
  return settings;
}

S3Path parse_s3_url(std::string_view url) {
  const std::string_view rest = url.substr(url.find("//") + 2);
  const std::string_view bucket = rest.substr(0, rest.find('/'));
  if (!is_s3_name(bucket)) {
    throw base::UsageError(fmt::format(
        "{} is not valid: expected s3://BUCKET/KEY, with any keys and endpoint in AWS_* variables",
        without_secrets(url)));
  }
  return {std::string(bucket), std::string(rest.substr(std::min(bucket.size() + 1, rest.size())))};
}

bool is_s3_name(std::string_view name) { return !name.empty() && s3_escaped(name) == name; }

std::string s3_escaped(std::string_view text, bool keep_slashes) {
  const std::string_view kept = keep_slashes ? "-._~/" : "-._~";
  std::string out;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    const bool plain = (byte < 0x80 && std::isalnum(byte) != 0) || kept.contains(character);
    out += plain ? std::string(1, character) : fmt::format("%{:02X}", byte);
  }
  return out;
}

std::string http_url(const S3Settings& settings, const S3Path& path) {
  const std::string key = s3_escaped(path.key, true);
  std::string endpoint = settings.endpoint.substr(0, settings.endpoint.find_last_not_of('/') + 1);
  if (endpoint.empty()) {
    const std::string host = fmt::format("s3.{}.amazonaws.com{}", settings.region,
                                         settings.region.starts_with("cn-") ? ".cn" : "");
    // Amazon's certificates cover one label, so a bucket with a dot goes in the path.
    if (path.bucket.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == kNone) {
      return fmt::format("https://{}.{}/{}", path.bucket, host, key);
    }
    endpoint = "https://" + host;
  }
  return fmt::format("{}/{}{}{}", endpoint, path.bucket, key.empty() ? "" : "/", key);
}

}  // namespace ttbulk::io
