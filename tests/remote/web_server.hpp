#pragma once

#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "support/proxy.hpp"
#include "support/util.hpp"

namespace ttbulk::test {

struct WebRequest {
  // From 0, in the order of arrival.
  std::size_t number = 0;
  std::string head;
  std::string body;

  // "GET /path?query"
  [[nodiscard]] std::string line() const { return head.substr(0, head.find(" HTTP/")); }
  // Empty if there is none.
  [[nodiscard]] std::string header(const std::string& name) const;
};

struct WebReply {
  std::string body;
  int status = 200;
  Strings headers;
  enum class Framing { length, chunks, none } framing = Framing::length;
  // The connection closes after so many bytes of the body or, with `stalls`, falls silent.
  std::optional<std::size_t> cut_at;
  bool stalls = false;
};

// `whole`, or the part of it that the request's Range asks for.
[[nodiscard]] WebReply in_range(const WebRequest& request, WebReply whole);

// An HTTP server on loopback that takes one request a connection.
class WebServer {
 public:
  using Handler = std::function<WebReply(const WebRequest&)>;

  explicit WebServer(Handler handler) : handler_(std::move(handler)) {}

  [[nodiscard]] std::string address() const { return listener_.address(); }
  [[nodiscard]] std::string url(const std::string& path = "/input.csv") const {
    return "http://" + address() + path;
  }
  [[nodiscard]] std::vector<WebRequest> requests() const;

 private:
  void serve(base::File& client);

  Handler handler_;
  mutable std::mutex mutex_;
  std::vector<WebRequest> requests_;
  Listener listener_{[this](base::File& client) { serve(client); }};
};

}  // namespace ttbulk::test
