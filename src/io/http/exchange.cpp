#include "io/http/exchange.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "ttbulk/base/text.hpp"
#include "ttbulk/io/catalog.hpp"

namespace ttbulk::io {
namespace {

using Clock = std::chrono::steady_clock;

// One turn of libcurl 7 hands over up to a hundred times this.
constexpr long kBufferBytes = 32L << 10U;
constexpr int kStopCheckMilliseconds = 25;
constexpr std::size_t kLargestDocument = std::size_t{32} << 20U;

constexpr std::array kBreaks{CURLE_PARTIAL_FILE, CURLE_GOT_NOTHING, CURLE_SEND_ERROR,
                             CURLE_RECV_ERROR};
constexpr std::array kFailuresToConnect{CURLE_COULDNT_RESOLVE_PROXY, CURLE_COULDNT_RESOLVE_HOST,
                                        CURLE_COULDNT_CONNECT, CURLE_OPERATION_TIMEDOUT,
                                        CURLE_SSL_CONNECT_ERROR};

// The curl program reads these variables, and its library does not.
const char* ca_file_for(const Request& request) {
  for (const char* file : std::array<const char*, 3>{
           request.ca_file.c_str(), std::getenv("CURL_CA_BUNDLE"), std::getenv("SSL_CERT_FILE")}) {
    if (file != nullptr && *file != '\0') {
      return file;
    }
  }
  return nullptr;
}

}  // namespace

template <typename Value>
void Exchange::set(CURLoption option, Value value) {
  if (const CURLcode code = curl_easy_setopt(easy_.get(), option, value); code != CURLE_OK) {
    throw Broken(curl_easy_strerror(code), false);
  }
}

template <typename Value>
Value Exchange::get(CURLINFO what) const {
  Value value{};
  curl_easy_getinfo(easy_.get(), what, &value);
  return value;
}

Exchange::Exchange(const Request& request, const RemoteOptions& remote, Stopping stopping)
    : session_(remote.catalog->session()),
      patience_(remote.patience),
      stopping_(std::move(stopping)),
      pool_(session_.borrow_pool()) {
  if (!pool_ || !easy_) {
    throw std::bad_alloc();
  }
  for (const std::string& header : request.headers) {
    sent_headers_.reset(curl_slist_append(sent_headers_.release(), header.c_str()));
  }
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
  set(CURLOPT_HTTPHEADER, sent_headers_.get());
  set(CURLOPT_USERAGENT, "ttbulk");
  // One stream gains nothing from HTTP/2, whose window would be buffered here.
  set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  // An S3 key may hold "/../".
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  set(CURLOPT_BUFFERSIZE, kBufferBytes);
  set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(patience_.connect.count() * 1000));
  set(CURLOPT_ERRORBUFFER, error_.data());
  set(CURLOPT_HEADERFUNCTION, on_header);
  set(CURLOPT_HEADERDATA, this);
  set(CURLOPT_WRITEFUNCTION, on_body);
  set(CURLOPT_WRITEDATA, this);
  if (request.body) {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body->size()));
    set(CURLOPT_POSTFIELDS, request.body->empty() ? "" : request.body->data());
  }
  if (request.user) {
    set(CURLOPT_USERNAME, request.user->c_str());
    set(CURLOPT_PASSWORD, request.password.c_str());
  }
  if (!request.signing.empty()) {
    set(CURLOPT_AWS_SIGV4, request.signing.c_str());
  }
  if (const char* file = ca_file_for(request)) {
    set(CURLOPT_CAINFO, file);
  }
  curl_multi_add_handle(pool_.get(), easy_.get());
}

Exchange::~Exchange() {
  curl_multi_remove_handle(pool_.get(), easy_.get());
  session_.return_pool(std::move(pool_));
}

std::size_t Exchange::on_header(char* bytes, std::size_t /*size*/, std::size_t count, void* self) {
  Exchange& exchange = *static_cast<Exchange*>(self);
  std::string_view line(bytes, count);
  line = line.substr(0, line.find_first_of("\r\n"));
  if (exchange.has_head_) {
    return count;
  }
  if (line.starts_with("HTTP/")) {
    exchange.status_line_ = base::trimmed(line.substr(std::min(line.find(' '), line.size())));
    exchange.headers_.clear();
  } else if (line.empty()) {
    exchange.has_head_ = !exchange.status_line_.starts_with('1');
  } else if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
    exchange.headers_.emplace_back(line.substr(0, colon), base::trimmed(line.substr(colon + 1)));
  }
  return count;
}

std::size_t Exchange::on_body(char* bytes, std::size_t /*size*/, std::size_t count, void* self) {
  static_cast<Exchange*>(self)->body_.write(bytes, count);
  return count;
}

void Exchange::wait_until(const std::function<bool()>& done) {
  Clock::time_point heard = Clock::now();
  for (curl_off_t sent = 0; !done() && !result_;) {
    if (stopping_ && stopping_()) {
      throw base::Interrupted();
    }
    int count = 0;
    if (const CURLMcode code = curl_multi_perform(pool_.get(), &count); code != CURLM_OK) {
      throw Broken(curl_multi_strerror(code), false);
    }
    if (const CURLMsg* message = curl_multi_info_read(pool_.get(), &count)) {
      result_ = message->data.result;
    }
    if (done() || result_) {
      return;
    }
    const auto now_sent = get<curl_off_t>(CURLINFO_SIZE_UPLOAD_T);
    if (std::exchange(sent, now_sent) != now_sent) {
      heard = Clock::now();
    } else if (Clock::now() - heard >= patience_.silence) {
      throw Broken(fmt::format("nothing came in {:g} s (--timeout)", patience_.silence.count()),
                   true);
    }
    curl_multi_poll(pool_.get(), nullptr, 0, kStopCheckMilliseconds, nullptr);
  }
}

void Exchange::throw_failure() const {
  const CURLcode code = result_.value_or(CURLE_OK) == CURLE_OK ? CURLE_GOT_NOTHING : *result_;
  std::string reason = error_.data();
  // libcurl quotes a proxy's URL whole.
  if (reason.empty() || reason.contains('@')) {
    reason = curl_easy_strerror(code);
  }
  if (code == CURLE_PEER_FAILED_VERIFICATION) {
    reason += "; CURL_CA_BUNDLE may name a file with the authority to trust";
  }
  throw Broken(reason, std::ranges::contains(kBreaks, code) ||
                           (session_.answered && std::ranges::contains(kFailuresToConnect, code)));
}

void Exchange::await_head() {
  wait_until([this] { return has_head_; });
  if (!has_head_) {
    throw_failure();
  }
  session_.answered = true;
}

long Exchange::status() const { return get<long>(CURLINFO_RESPONSE_CODE); }

bool Exchange::carries_object() const {
  return status() == 200 || status() == kPartialContent || status() == kRangeNotSatisfiable;
}

std::string Exchange::status_text() const { return "HTTP " + status_line_.substr(0, 60); }

std::string Exchange::header(std::string_view name) const {
  const auto found = std::ranges::find_if(
      headers_, [&](const auto& header) { return base::equal_ignoring_case(header.first, name); });
  return found == headers_.end() ? "" : found->second;
}

std::optional<std::uint64_t> Exchange::length() const {
  const auto bytes = get<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T);
  return bytes < 0 ? std::nullopt : std::optional(static_cast<std::uint64_t>(bytes));
}

std::string Exchange::location() const { return status() / 100 == 3 ? header("Location") : ""; }

std::string_view Exchange::read(std::size_t most) {
  if (taken_ == body_.size()) {
    taken_ = 0;
    body_.clear();
    wait_until([this] { return !body_.empty(); });
    if (body_.empty() && result_ != CURLE_OK) {
      throw_failure();
    }
  }
  const std::string_view piece = body_.view().substr(taken_, most);
  taken_ += piece.size();
  return piece;
}

std::string Exchange::read_all() {
  std::string all;
  for (std::string_view piece; !(piece = read(kLargestDocument)).empty();) {
    if (all.append(piece).size() > kLargestDocument) {
      throw Broken("the answer is far too long", false);
    }
  }
  return all;
}

}  // namespace ttbulk::io
