#include "remote/web_server.hpp"

#include <fmt/core.h>

#include <array>

#include "ttbulk/base/error.hpp"

namespace ttbulk::test {
namespace {

void read_more(base::File& client, std::string& bytes) {
  std::array<char, 65536> block{};
  const std::size_t got = client.read(block.data(), block.size());
  if (got == 0) {
    throw base::Error("the client left");
  }
  bytes.append(block.data(), got);
}

WebRequest read_request(base::File& client) {
  std::string bytes;
  while (!bytes.contains("\r\n\r\n")) {
    read_more(client, bytes);
  }
  const std::size_t end = bytes.find("\r\n\r\n") + 4;
  WebRequest request{.head = bytes.substr(0, end), .body = bytes.substr(end)};
  if (!request.header("Expect").empty()) {
    client.write("HTTP/1.1 100 Continue\r\n\r\n");
  }
  for (const auto size = std::stoul("0" + request.header("Content-Length"));
       request.body.size() < size;) {
    read_more(client, request.body);
  }
  return request;
}

void write_reply(base::File& client, const WebReply& reply) {
  using enum WebReply::Framing;
  std::string head = fmt::format("HTTP/1.1 {} Mock\r\nConnection: close\r\n", reply.status);
  for (const std::string& header : reply.headers) {
    head += header + "\r\n";
  }
  client.write(
      head + (reply.framing == length ? fmt::format("Content-Length: {}\r\n\r\n", reply.body.size())
              : reply.framing == chunks
                  ? fmt::format("Transfer-Encoding: chunked\r\n\r\n{:x}\r\n", reply.body.size())
                  : "\r\n"));
  client.write(std::string_view(reply.body).substr(0, reply.cut_at.value_or(reply.body.size())));
  if (reply.framing == chunks && !reply.cut_at) {
    client.write("\r\n0\r\n\r\n");
  }
  if (reply.stalls) {
    std::ignore = client.read_all();
  }
}

}  // namespace

std::string WebRequest::header(const std::string& name) const {
  const std::size_t start = head.find("\r\n" + name + ": ");
  if (start == std::string::npos) {
    return "";
  }
  const std::string rest = head.substr(start + name.size() + 4);
  return rest.substr(0, rest.find('\r'));
}

WebReply in_range(const WebRequest& request, WebReply whole) {
  if (const std::string range = request.header("Range"); !range.empty()) {
    const std::size_t first = std::stoul(range.substr(range.find('=') + 1));
    whole.status = first < whole.body.size() ? 206 : 416;
    whole.headers.push_back(fmt::format("Content-Range: bytes {}-{}/{}", first,
                                        whole.body.size() - 1, whole.body.size()));
    whole.body.erase(0, first);
  }
  return whole;
}

std::vector<WebRequest> WebServer::requests() const {
  const std::lock_guard lock(mutex_);
  return requests_;
}

void WebServer::serve(base::File& client) {
  WebRequest request = read_request(client);
  {
    const std::lock_guard lock(mutex_);
    request.number = requests_.size();
    requests_.push_back(request);
  }
  write_reply(client, handler_(request));
}

}  // namespace ttbulk::test
