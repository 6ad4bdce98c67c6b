#include "cli/shell.hpp"

#include <algorithm>
#include <cctype>

#include "ttbulk/base/text.hpp"

namespace ttbulk::cli {

std::string shell_quoted(std::string_view word) {
  const auto plain = [](char byte) {
    return std::isalnum(static_cast<unsigned char>(byte)) != 0 ||
           std::string_view("%+,-./:=@_").contains(byte);
  };
  // zsh expands a word that starts with =.
  if (!word.empty() && word.front() != '=' && std::ranges::all_of(word, plain)) {
    return std::string(word);
  }
  // Only $'...' can spell control characters.
  const bool escapes = base::printable(word) != word;
  std::string inner;
  for (const char byte : word) {
    inner += byte == '\''              ? (escapes ? "\\'" : "'\\''")
             : byte == '\\' && escapes ? "\\\\"
                                       : std::string(1, byte);
  }
  return (escapes ? "$'" : "'") + base::printable(inner) + "'";
}

}  // namespace ttbulk::cli
