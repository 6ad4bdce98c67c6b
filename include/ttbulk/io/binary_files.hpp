#pragma once

#include <string>
#include <string_view>

#include "ttbulk/io/lookahead.hpp"

// Both throw a base::Error that says what the file is and what to do with it.
namespace ttbulk::io {

// Spreadsheets, archives and other files that are known by their first bytes.
void refuse_known_binary(Lookahead& stream, const std::string& name);

// Any other file whose `top` is too full of control characters to be text.
void refuse_unknown_binary(std::string_view top, const std::string& name);

}  // namespace ttbulk::io
