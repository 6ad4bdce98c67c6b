#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace ttbulk::base {

// 0 if `descriptor` is no terminal.
[[nodiscard]] std::size_t terminal_columns(int descriptor);

// Breaks `text` at spaces into lines narrower than `columns`, where all start at `indent`. The
// caller writes what precedes the first. With 0 columns nothing is broken.
[[nodiscard]] std::string wrapped(std::string_view text, std::size_t indent, std::size_t columns);

}  // namespace ttbulk::base
