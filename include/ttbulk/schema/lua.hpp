#pragma once

#include <string>
#include <string_view>

#include "ttbulk/schema/space.hpp"

namespace ttbulk::schema {

// A Lua literal with exactly these bytes, which is also safe to print on a terminal.
[[nodiscard]] std::string lua_string(std::string_view text);

// Lua that creates the space with its indexes, and does nothing if a space has that name. It opens
// no transaction, so it can run inside one. A sequence is the space's own, and is dropped with it.
[[nodiscard]] std::string creation_lua(const Space& space);

}  // namespace ttbulk::schema
