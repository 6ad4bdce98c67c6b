#include <fcntl.h>
#include <fmt/core.h>

#include <utility>

#include <asio/ssl.hpp>

#include "iproto/tls.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/file.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::iproto {
namespace {

using Socket = asio::generic::stream_protocol::socket;
using asio::ssl::context;

// Gives `load` the bytes of a PEM file.
template <typename Load>
void load_file(const std::string& path, std::string_view what, const Load& load) {
  const std::string bytes = base::File(path, O_RDONLY).read_all();
  try {
    load(asio::buffer(bytes));
  } catch (const std::system_error& error) {
    throw base::Error(fmt::format("cannot use {} as {}: {}", path, what, error.code().message()));
  }
}

std::string key_password(const Tls& tls) {
  if (!tls.password.empty() || tls.password_file.empty()) {
    return tls.password;
  }
  const std::string content = base::File(tls.password_file, O_RDONLY).read_all();
  return content.substr(0, content.find_first_of("\r\n"));
}

context make_context(const Tls& tls) {
  context made(context::tls_client);
  SSL_CTX_set_min_proto_version(made.native_handle(), TLS1_2_VERSION);
  made.set_verify_mode(asio::ssl::verify_peer);
  if (tls.ca_file.empty()) {
    made.set_default_verify_paths();
  } else {
    load_file(tls.ca_file, "the authorities' certificates, in PEM",
              [&](asio::const_buffer pem) { made.add_certificate_authority(pem); });
  }
  if (!tls.cert_file.empty()) {
    made.set_password_callback([password = key_password(tls)](
                                   std::size_t, context::password_purpose) { return password; });
    load_file(tls.cert_file, "a certificate, in PEM",
              [&](asio::const_buffer pem) { made.use_certificate_chain(pem); });
    load_file(tls.key_file.empty() ? tls.cert_file : tls.key_file,
              "the certificate's key, in PEM (an encrypted one needs ssl_password_file in the URI)",
              [&](asio::const_buffer pem) { made.use_private_key(pem, context::pem); });
  }
  if (!tls.ciphers.empty() &&
      SSL_CTX_set_cipher_list(made.native_handle(), tls.ciphers.c_str()) != 1) {
    throw base::Error(fmt::format("OpenSSL has none of the ciphers {}", base::quoted(tls.ciphers)));
  }
  return made;
}

class OpenSslLayer final : public TlsLayer {
 public:
  OpenSslLayer(Socket& socket, const Tls& tls, std::string name)
      : context_(make_context(tls)), stream_(socket, context_), name_(std::move(name)) {
    SSL* const ssl = stream_.native_handle();
    X509_VERIFY_PARAM* const checks = SSL_get0_param(ssl);
    if (X509_VERIFY_PARAM_set1_ip_asc(checks, name_.c_str()) != 1 &&
        (X509_VERIFY_PARAM_set1_host(checks, name_.data(), name_.size()) != 1 ||
         SSL_ctrl(ssl, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name_.data()) !=
             1)) {
      throw base::Error(fmt::format("{} is no name for a certificate", base::quoted(name_)));
    }
  }

  void shake_hands(std::function<void(std::error_code)> done) override {
    stream_.async_handshake(asio::ssl::stream_base::client, std::move(done));
  }
  void read_some(asio::mutable_buffer into, Transferred done) override {
    stream_.async_read_some(into, std::move(done));
  }
  void write_some(asio::const_buffer bytes, Transferred done) override {
    stream_.async_write_some(bytes, std::move(done));
  }

  std::string refusal(std::error_code error) override {
    if (error.category() != asio::error::get_ssl_category()) {
      return {};
    }
    const long verdict = SSL_get_verify_result(stream_.native_handle());
    if (verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH) {
      return fmt::format("its certificate is not for {}; --sslservername gives the name to expect",
                         name_);
    }
    if (verdict != X509_V_OK) {
      return fmt::format("its certificate is not trusted ({}); --sslcafile names the authority",
                         X509_verify_cert_error_string(verdict));
    }
    const int reason = ERR_GET_REASON(static_cast<unsigned long>(error.value()));
    if (reason == SSL_R_WRONG_VERSION_NUMBER) {
      return "it does not speak TLS";
    }
    // These reasons stand for the alerts that the server sends.
    return reason < SSL_AD_REASON_OFFSET
               ? ""
               : fmt::format("it refuses this client ({}); check --sslcertfile and --sslkeyfile",
                             error.message());
  }

 private:
  context context_;
  asio::ssl::stream<Socket&> stream_;
  std::string name_;
};

}  // namespace

std::unique_ptr<TlsLayer> make_tls_layer(Socket& socket, const Tls& tls, const std::string& host) {
  const std::string& name = tls.server_name.empty() ? host : tls.server_name;
  return std::make_unique<OpenSslLayer>(socket, tls, name.empty() ? "localhost" : name);
}

}  // namespace ttbulk::iproto
