#pragma once

#include <openssl/ssl.h>

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "support/proxy.hpp"
#include "support/temp_dir.hpp"

namespace ttbulk::test {

// Signed by itself, so its file also serves as its authority's.
class Certificate {
 public:
  // `subject` is such as "IP:127.0.0.1" or "DNS:db.test".
  explicit Certificate(const std::string& subject, const std::string& password = "");

  [[nodiscard]] std::string file() const { return directory_.path("cert.pem"); }
  [[nodiscard]] std::string key_file() const { return directory_.path("key.pem"); }

 private:
  TempDir directory_;
};

[[nodiscard]] const Certificate& loopback_certificate();

struct TlsFrontOptions {
  const Certificate* certificate = &loopback_certificate();
  // If set, clients must show it.
  const Certificate* client = nullptr;
  // May change what a client sends, given all that the server has sent it so far, up to 128 bytes.
  std::function<void(std::string& request, const std::string& greeting)> edit;
};

// A TLS proxy on loopback, for the plain server at `address`.
class TlsFront {
 public:
  explicit TlsFront(const std::string& address, TlsFrontOptions options = {});

  [[nodiscard]] std::string address() const { return listener_.address(); }
  // How many bytes of requests have passed.
  [[nodiscard]] std::size_t passed() const { return passed_; }
  // The connection that carries the request's byte of that number is lost.
  void cut_at(std::size_t byte) { cut_at_ = byte; }

 private:
  void serve(base::File& client);
  bool pass_request(SSL* client, base::File& server, const std::string& greeting);

  std::uint16_t port_;
  TlsFrontOptions options_;
  std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context_{SSL_CTX_new(TLS_server_method()),
                                                             SSL_CTX_free};
  std::atomic<std::size_t> passed_ = 0;
  std::atomic<std::size_t> cut_at_ = 0;
  Listener listener_{[this](base::File& client) { serve(client); }};
};

}  // namespace ttbulk::test
