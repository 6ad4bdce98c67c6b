#pragma once

#include <xxhash.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "io/http/client.hpp"

namespace ttbulk::io {

// Of bytes that come in pieces of any size.
class Digest {
 public:
  Digest();

  void add(std::string_view bytes);
  [[nodiscard]] std::uint64_t value() const { return XXH3_64bits_digest(state_.get()); }

 private:
  std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state_{XXH3_createState(),
                                                                  XXH3_freeState};
};

// An object's bytes from start to end, over as many requests as that takes. It goes on by range
// where the server vouches for the version, and otherwise from the top, comparing what it had.
class Body {
 public:
  Body(std::string name, const RemoteOptions& remote, Stopping stopping);

  // The next piece, valid until the next call; empty at the end. Throws TransferError.
  [[nodiscard]] std::string_view read(std::size_t most);

  // Of the bytes so far.
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  [[nodiscard]] std::uint64_t digest() const { return digest_.value(); }
  [[nodiscard]] Version& version() { return version_; }

  // Throws TransferError unless the object is the `same`.
  void require(bool same) const;

 private:
  [[nodiscard]] std::string_view try_read(std::size_t most);
  [[nodiscard]] std::unique_ptr<Exchange> request_rest();
  void check_head(const Exchange& answer);
  void skip_known_bytes(Exchange& answer) const;
  [[nodiscard]] bool is_complete(const Exchange& ended);

  std::string name_;
  Client client_;
  Version& version_;
  std::unique_ptr<Exchange> answer_;
  std::uint64_t offset_ = 0;
  Digest digest_;
  // Where the last answer ended that had no way to mark its end.
  std::optional<std::uint64_t> unmarked_end_;
  bool ended_ = false;
};

}  // namespace ttbulk::io
