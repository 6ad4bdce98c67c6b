#pragma once

#include <curl/curl.h>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/http/session.hpp"
#include "ttbulk/base/buffer.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/io/remote.hpp"

namespace ttbulk::io {

inline constexpr long kPartialContent = 206;
inline constexpr long kRangeNotSatisfiable = 416;

struct Request {
  std::string method = "GET";
  std::string url;
  // Each is "Name: value".
  std::vector<std::string> headers;
  // It must outlive the exchange.
  std::optional<std::string_view> body;
  // For basic authentication, or with `signing` for SigV4.
  std::optional<std::string> user;
  std::string password;
  // As CURLOPT_AWS_SIGV4 takes it.
  std::string signing;
  // Empty: as the environment says.
  std::string ca_file;
};

// An exchange ended early. The message does not name the object.
class Broken : public base::Error {
 public:
  Broken(const std::string& reason, bool may_pass) : Error(reason), may_pass_(may_pass) {}
  // Whether another try could succeed.
  [[nodiscard]] bool may_pass() const { return may_pass_; }

 private:
  bool may_pass_;
};

// One request and its answer, whose body is taken from the network only as fast as it is read.
// Redirects are not followed. Waits throw Broken or base::Interrupted.
class Exchange {
 public:
  Exchange(const Request& request, const RemoteOptions& remote, Stopping stopping);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange();

  // What follows is for after this call.
  void await_head();

  [[nodiscard]] long status() const;
  // Whether it is the object or a part of it, or says that there is no such part.
  [[nodiscard]] bool carries_object() const;
  // "HTTP 404 Not Found"
  [[nodiscard]] std::string status_text() const;
  // Empty if there is none.
  [[nodiscard]] std::string header(std::string_view name) const;
  [[nodiscard]] std::optional<std::uint64_t> length() const;
  // Where a redirect leads; empty for any other answer.
  [[nodiscard]] std::string location() const;

  // The next piece of the body, valid until the next call; empty at the end.
  [[nodiscard]] std::string_view read(std::size_t most);
  // For a body that is no object, and so of modest size.
  [[nodiscard]] std::string read_all();

 private:
  static std::size_t on_header(char* bytes, std::size_t size, std::size_t count, void* self);
  static std::size_t on_body(char* bytes, std::size_t size, std::size_t count, void* self);
  template <typename Value>
  void set(CURLoption option, Value value);
  template <typename Value>
  [[nodiscard]] Value get(CURLINFO what) const;
  void wait_until(const std::function<bool()>& done);
  [[noreturn]] void throw_failure() const;

  Session& session_;
  Patience patience_;
  Stopping stopping_;
  Session::Pool pool_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> sent_headers_{nullptr,
                                                                            curl_slist_free_all};
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::string status_line_;
  std::vector<std::pair<std::string, std::string>> headers_;
  bool has_head_ = false;
  base::Buffer body_;
  std::size_t taken_ = 0;
  std::optional<CURLcode> result_;
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace ttbulk::io
