#include "io/http/web.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ttbulk/base/text.hpp"
#include "ttbulk/io/url.hpp"

namespace ttbulk::io {
namespace {

constexpr int kMostRedirects = 10;

class Url {
 public:
  // Follows a link, which may be relative once there is a URL. False if it is not valid.
  [[nodiscard]] bool go_to(const std::string& link) {
    return curl_url_set(handle_.get(), CURLUPART_URL, escaped(link).c_str(), 0) == CURLUE_OK;
  }

  [[nodiscard]] std::optional<std::string> part(CURLUPart which, unsigned flags = 0) const {
    char* text = nullptr;
    curl_url_get(handle_.get(), which, &text, flags);
    const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
    return text == nullptr ? std::nullopt : std::optional<std::string>(text);
  }

  [[nodiscard]] std::string text() const { return part(CURLUPART_URL).value_or(""); }

  [[nodiscard]] std::string origin() const {
    return fmt::format("{}://{}:{}", part(CURLUPART_SCHEME).value_or(""),
                       part(CURLUPART_HOST).value_or(""),
                       part(CURLUPART_PORT, CURLU_DEFAULT_PORT).value_or(""));
  }

  void drop_login() {
    curl_url_set(handle_.get(), CURLUPART_USER, nullptr, 0);
    curl_url_set(handle_.get(), CURLUPART_PASSWORD, nullptr, 0);
  }

 private:
  // As a browser does it. What is escaped already stays as it is, since it may be signed.
  static std::string escaped(std::string_view link) {
    std::string out;
    for (const char character : link) {
      const auto byte = static_cast<unsigned char>(character);
      out += byte == ' ' || byte >= 0x80 ? fmt::format("%{:02X}", byte) : std::string(1, character);
    }
    return out;
  }

  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> handle_{curl_url(), curl_url_cleanup};
};

Url parse(const std::string& text) {
  Url url;
  if (!url.go_to(text)) {
    throw base::UsageError(
        fmt::format("{} is not a valid URL; in a password, write / ? # @ as %2F %3F %23 %40",
                    without_secrets(text)));
  }
  return url;
}

void check_header(std::string_view header) {
  const std::string_view name = header.substr(0, header.find(':'));
  const auto is_plain = [](unsigned char byte) { return byte > ' ' && byte < 0x7f; };
  if (name.empty() || name == header || !std::ranges::all_of(name, is_plain) ||
      header.find_first_of("\r\n") != std::string_view::npos) {
    throw base::UsageError("--http-header: expected NAME: VALUE, on one line");
  }
  if (base::equal_ignoring_case(name, "Range")) {
    throw base::UsageError("--http-header cannot set Range; --limit reads a part of the input");
  }
}

void follow(Url& url, const std::string& location) {
  const bool was_secure = url.origin().starts_with("https:");
  if (!url.go_to(location) || scheme_of(url.text()) != Scheme::http) {
    throw Broken("it redirects to what is no http or https URL", false);
  }
  if (was_secure && !url.origin().starts_with("https:")) {
    throw Broken(fmt::format("it redirects from https to {}, which is not encrypted", url.origin()),
                 false);
  }
}

std::string refusal(const Exchange& answer, const Url& url, bool at_home) {
  const bool denied = answer.status() == 401 || answer.status() == 403;
  if (at_home) {
    return answer.status_text() +
           (denied ? "; check the URL's login or signature, or --http-header" : "");
  }
  return fmt::format("{} from {}, to which it redirects{}", answer.status_text(), url.origin(),
                     denied ? " and which gets no login or --http-header" : "");
}

}  // namespace

void check_web_input(const std::string& url, const RemoteOptions& remote) {
  std::ignore = parse(url);
  std::ranges::for_each(remote.headers, check_header);
}

std::unique_ptr<Exchange> get_from_web(const Client& client, const std::string& url,
                                       const std::vector<std::string>& headers) {
  const Url home = parse(url);
  Url here = parse(url);
  here.drop_login();
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    Request request{.url = here.text(), .headers = headers};
    const bool at_home = base::equal_ignoring_case(here.origin(), home.origin());
    if (at_home) {
      request.headers.append_range(client.remote().headers);
      request.user = home.part(CURLUPART_USER, CURLU_URLDECODE);
      request.password = home.part(CURLUPART_PASSWORD, CURLU_URLDECODE).value_or("");
    }
    auto answer = client.send(request);
    if (answer->carries_object()) {
      return answer;
    }
    if (answer->location().empty()) {
      throw Broken(refusal(*answer, here, at_home), false);
    }
    follow(here, answer->location());
  }
  throw Broken(fmt::format("it redirects more than {} times", kMostRedirects), false);
}

}  // namespace ttbulk::io
