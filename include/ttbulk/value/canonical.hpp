#pragma once

#include <cstdint>
#include <string_view>

#include "ttbulk/base/buffer.hpp"

namespace ttbulk::value {

// Lua on older servers turns binary into a string.
enum class Binaries : std::uint8_t { as_strings, apart };

// Appends the one form that a well-formed msgpack value shares with every encoding of it, before or
// after a trip through Lua. docs/verify.md defines it; checksums depend on it, so it never changes.
void append_canonical(std::string_view value, base::Buffer& out,
                      Binaries binaries = Binaries::as_strings);

[[nodiscard]] bool same_value(std::string_view left, std::string_view right,
                              Binaries binaries = Binaries::as_strings);

}  // namespace ttbulk::value
