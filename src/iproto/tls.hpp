#pragma once

#include <functional>
#include <memory>
#include <string>
#include <system_error>

#include <asio/buffer.hpp>
#include <asio/generic/stream_protocol.hpp>

#include "ttbulk/iproto/address.hpp"

namespace ttbulk::iproto {

// TLS over a socket that somebody else connects and closes.
class TlsLayer {
 public:
  using Transferred = std::function<void(std::error_code, std::size_t)>;

  virtual ~TlsLayer() = default;

  virtual void shake_hands(std::function<void(std::error_code)> done) = 0;
  virtual void read_some(asio::mutable_buffer into, Transferred done) = 0;
  virtual void write_some(asio::const_buffer bytes, Transferred done) = 0;

  // What to do about `error` if one side refused the other; empty if the network failed.
  [[nodiscard]] virtual std::string refusal(std::error_code error) = 0;
};

// Throws base::Error if a file of `tls` cannot be used.
[[nodiscard]] std::unique_ptr<TlsLayer> make_tls_layer(
    asio::generic::stream_protocol::socket& socket, const Tls& tls, const std::string& host);

}  // namespace ttbulk::iproto
