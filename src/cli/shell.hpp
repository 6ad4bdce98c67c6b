#pragma once

#include <string>
#include <string_view>

namespace ttbulk::cli {

// Printable text that a shell reads as the one word `word`.
[[nodiscard]] std::string shell_quoted(std::string_view word);

}  // namespace ttbulk::cli
