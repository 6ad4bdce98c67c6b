#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/http/exchange.hpp"

namespace ttbulk::io {

// Makes the requests of one task, and tries again where that may help.
class Client {
 public:
  // `task` completes "cannot", as in "read s3://bucket/key".
  Client(std::string task, RemoteOptions remote, Stopping stopping)
      : task_(std::move(task)), remote_(std::move(remote)), stopping_(std::move(stopping)) {}

  [[nodiscard]] const RemoteOptions& remote() const { return remote_; }

  // Returns once the head of the answer is in. An overloaded or failing server is Broken.
  [[nodiscard]] std::unique_ptr<Exchange> send(const Request& request) const;

  // Calls `attempt` until it is not Broken, or fails.
  template <typename Attempt>
  auto persist(const Attempt& attempt) {
    for (unsigned failures = 0;; ++failures) {
      try {
        return attempt();
      } catch (const Broken& trouble) {
        back_off(trouble, failures);
      }
    }
  }

  // Throws TransferError.
  [[noreturn]] void fail(std::string_view reason) const;

 private:
  void back_off(const Broken& trouble, unsigned earlier_failures) const;

  std::string task_;
  RemoteOptions remote_;
  Stopping stopping_;
};

}  // namespace ttbulk::io
