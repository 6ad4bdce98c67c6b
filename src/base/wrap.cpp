#include "ttbulk/base/wrap.hpp"

#include <sys/ioctl.h>

#include <algorithm>

namespace ttbulk::base {
namespace {

constexpr std::size_t kUsualColumns = 80;

std::size_t characters_in(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(
      text, [](char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) != 0x80; }));
}

}  // namespace

std::size_t terminal_columns(int descriptor) {
  winsize size{};
  if (::ioctl(descriptor, TIOCGWINSZ, &size) != 0) {
    return 0;
  }
  return size.ws_col != 0 ? size.ws_col : kUsualColumns;
}

std::string wrapped(std::string_view text, std::size_t indent, std::size_t columns) {
  std::string lines;
  for (std::size_t column = indent; !text.empty();) {
    // With the space before it, which a break replaces.
    std::string_view word = text.substr(0, text.find(' ', 1));
    text.remove_prefix(word.size());
    if (columns != 0 && column > indent && column + characters_in(word) >= columns) {
      lines += '\n' + std::string(indent, ' ');
      column = indent;
      word.remove_prefix(1);
    }
    lines += word;
    column += characters_in(word);
  }
  return lines;
}

}  // namespace ttbulk::base
