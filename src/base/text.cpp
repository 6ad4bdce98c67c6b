#include "ttbulk/base/text.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <bit>
#include <cctype>

namespace ttbulk::base {
namespace {

// The length of the character that starts `text`, or 0 if it is a control or not UTF-8.
std::size_t harmless_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) {
    return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  }
  const std::string_view character =
      text.substr(0, static_cast<std::size_t>(std::countl_one(lead)));
  const bool c1_control = character >= "\xc2\x80" && character <= "\xc2\x9f";
  return simdjson::validate_utf8(character) && !c1_control ? character.size() : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const auto plain =
        std::ranges::find_if(text, [](char byte) { return byte < ' ' || byte > '~'; }) -
        text.begin();
    const std::size_t length = plain != 0 ? static_cast<std::size_t>(plain) : harmless_length(text);
    if (length != 0) {
      out.append(text.substr(0, length));
    } else if (const std::size_t named = std::string_view("\n\r\t").find(text.front());
               named != std::string_view::npos) {
      out += '\\';
      out += "nrt"[named];
    } else {
      out += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out;
}

std::string quoted(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) {
    return fmt::format("\"{}\"", printable(text));
  }
  while (limit > 0 && (static_cast<unsigned char>(text[limit]) & 0xc0U) == 0x80) {
    --limit;
  }
  return fmt::format("\"{}...\" ({} bytes)", printable(text.substr(0, limit)), text.size());
}

bool equal_ignoring_case(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, [](unsigned char a, unsigned char b) {
    return std::tolower(a) == std::tolower(b);
  });
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace ttbulk::base
