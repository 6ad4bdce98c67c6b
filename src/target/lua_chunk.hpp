#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <string_view>

#include "lua/blame.hpp"
#include "ttbulk/target/trouble.hpp"

// Embedded Lua files cannot require each other on the server, so they are nested as expressions.
namespace ttbulk::target {

// What `code` returns when its `...` is `arguments`. Neither may hold a user's text.
inline std::string lua_chunk(std::string_view code, std::string_view arguments) {
  return fmt::format("(function(...) {} end)({})", code, arguments);
}

// The function that blame.lua returns.
inline std::string lua_blame() {
  return lua_chunk(lua::blame, fmt::to_string(fmt::join(condition_codes(), ", ")));
}

}  // namespace ttbulk::target
