#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ttbulk/base/error.hpp"

// Names of inputs and outputs that are URLs.
namespace ttbulk::io {

// `http` includes https, and `postgres` postgresql.
enum class Scheme : std::uint8_t { none, http, s3, postgres };

[[nodiscard]] Scheme scheme_of(std::string_view name);

[[nodiscard]] inline bool is_url(std::string_view name) { return scheme_of(name) != Scheme::none; }

// A name as messages and files may hold it; a file's is unchanged. Any part of an HTTP URL's user
// or query may be a token, so both go. PostgreSQL's keeps what says who connects, and to where.
[[nodiscard]] std::string without_secrets(std::string_view name);

// Throws base::UsageError if a name that is no file's looks like the address of something else.
// Unlike that for a missing file, the message does not repeat the name, which may hold a password.
void refuse_other_address(std::string_view name, std::string_view way_out);

// The part of a name whose extension tells the format: for a URL, its path.
[[nodiscard]] std::string path_of(std::string_view name);

// A remote input could not be fetched, or has changed. Unlike a fault in its bytes, this need not
// happen to another reader of the same input.
class TransferError : public base::Error {
 public:
  using Error::Error;
};

}  // namespace ttbulk::io
