#include "remote/tls_front.hpp"

#include <poll.h>

#include <array>
#include <stdexcept>

#include "support/process.hpp"

namespace ttbulk::test {
namespace {

// Holds a whole TLS record, so that none of it stays behind in OpenSSL, unseen by poll().
using Block = std::array<char, 16384>;

constexpr std::size_t kGreetingSize = 128;

}  // namespace

Certificate::Certificate(const std::string& subject, const std::string& password) {
  const Outcome outcome =
      run({.arguments =
               Strings{"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                       "ec_paramgen_curve:P-256", "-subj", "/O=" + subject, "-addext",
                       "subjectAltName=" + subject, "-keyout", key_file(), "-out", file()} +
               (password.empty() ? Strings{"-nodes"} : Strings{"-passout", "pass:" + password})});
  if (outcome.exit_code != 0) {
    throw std::runtime_error("openssl made no certificate: " + outcome.err);
  }
}

const Certificate& loopback_certificate() {
  static const Certificate certificate("IP:127.0.0.1");
  return certificate;
}

TlsFront::TlsFront(const std::string& address, TlsFrontOptions options)
    : port_(static_cast<std::uint16_t>(std::stoi(address.substr(address.rfind(':') + 1)))),
      options_(std::move(options)) {
  SSL_CTX_use_certificate_chain_file(context_.get(), options_.certificate->file().c_str());
  SSL_CTX_use_PrivateKey_file(context_.get(), options_.certificate->key_file().c_str(),
                              SSL_FILETYPE_PEM);
  if (options_.client != nullptr) {
    SSL_CTX_load_verify_locations(context_.get(), options_.client->file().c_str(), nullptr);
    SSL_CTX_set_verify(context_.get(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  }
}

bool TlsFront::pass_request(SSL* client, base::File& server, const std::string& greeting) {
  Block block{};
  std::size_t got = 0;
  if (SSL_read_ex(client, block.data(), block.size(), &got) != 1) {
    return false;
  }
  const std::size_t before = passed_.fetch_add(got);
  if (before < cut_at_ && cut_at_ <= before + got) {
    return false;
  }
  std::string request(block.data(), got);
  if (options_.edit) {
    options_.edit(request, greeting);
  }
  server.write(request);
  return true;
}

void TlsFront::serve(base::File& client) {
  const std::unique_ptr<SSL, decltype(&SSL_free)> ssl(SSL_new(context_.get()), SSL_free);
  send_promptly(client);
  SSL_set_fd(ssl.get(), client.descriptor());
  if (SSL_accept(ssl.get()) != 1) {
    // Closing with bytes unread would reset the connection, and lose the alert.
    std::ignore = client.read_all();
    return;
  }
  base::File server = connect_to_port(port_).value();
  send_promptly(server);
  std::array ends{pollfd{.fd = client.descriptor(), .events = POLLIN},
                  pollfd{.fd = server.descriptor(), .events = POLLIN}};
  for (std::string greeting; ::poll(ends.data(), ends.size(), -1) > 0;) {
    if (ends[0].revents != 0 && !pass_request(ssl.get(), server, greeting)) {
      return;
    }
    if (ends[1].revents != 0) {
      Block block{};
      const std::size_t got = server.read(block.data(), block.size());
      if (got == 0 || SSL_write(ssl.get(), block.data(), static_cast<int>(got)) <= 0) {
        SSL_shutdown(ssl.get());
        return;
      }
      greeting.append(block.data(), std::min(got, kGreetingSize - greeting.size()));
    }
  }
}

}  // namespace ttbulk::test
