#include "database/mysql_dump/charset.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::database::mysql_dump {
namespace {

constexpr std::size_t kLongestCharacter = 4;

// MySQL's names and iconv's.
constexpr auto kNames = std::to_array<std::pair<std::string_view, const char*>>({
    {"latin1", "CP1252"},
    {"latin2", "ISO-8859-2"},
    {"latin5", "ISO-8859-9"},
    {"latin7", "ISO-8859-13"},
    {"greek", "ISO-8859-7"},
    {"hebrew", "ISO-8859-8"},
    {"cp1250", "CP1250"},
    {"cp1251", "CP1251"},
    {"cp1256", "CP1256"},
    {"cp1257", "CP1257"},
    {"cp850", "CP850"},
    {"cp852", "CP852"},
    {"cp866", "CP866"},
    {"koi8r", "KOI8-R"},
    {"koi8u", "KOI8-U"},
    {"tis620", "TIS-620"},
    {"macroman", "MACINTOSH"},
    {"macce", "MAC-CENTRALEUROPE"},
    {"sjis", "SHIFT_JIS"},
    {"cp932", "CP932"},
    {"ujis", "EUC-JP"},
    {"eucjpms", "EUC-JP-MS"},
    {"euckr", "CP949"},
    {"gb2312", "GB2312"},
    {"gbk", "GBK"},
    {"gb18030", "GB18030"},
    {"big5", "BIG5"},
    {"armscii8", "ARMSCII-8"},
    {"hp8", "HP-ROMAN8"},
    {"dec8", "DEC-MCS"},
});

}  // namespace

std::unique_ptr<Charset> Charset::named(std::string_view name) {
  const auto is = [&](std::string_view other) { return base::equal_ignoring_case(name, other); };
  if (is("utf8mb4") || is("utf8mb3") || is("utf8") || is("ascii")) {
    return nullptr;
  }
  const auto* const known = std::ranges::find_if(kNames, is, &decltype(kNames)::value_type::first);
  iconv_t conversion = known == kNames.end() ? nullptr : iconv_open("UTF-8", known->second);
  if (conversion == nullptr || reinterpret_cast<std::intptr_t>(conversion) == -1) {
    throw base::Error(fmt::format(
        "the character set {} cannot be read; dump again with defaultCharacterSet: \"utf8mb4\"",
        base::quoted(name)));
  }
  return std::make_unique<Charset>(conversion, is("latin1"));
}

// ASCII stays out of iconv, which would take Shift JIS's backslash for a yen sign, unlike MySQL.
bool Charset::to_utf8(std::string& text) {
  converted_.clear();
  for (std::string_view rest = text; !rest.empty();) {
    std::size_t length = 1;
    if (static_cast<unsigned char>(rest.front()) < 0x80) {
      converted_ += rest.front();
    } else if (length = append_character(rest); length == 0) {
      return false;
    }
    rest.remove_prefix(length);
  }
  text.swap(converted_);
  return true;
}

std::size_t Charset::append_character(std::string_view text) {
  for (std::size_t length = 1; length <= std::min(text.size(), kLongestCharacter); ++length) {
    std::array<char, 2 * kLongestCharacter> utf8{};
    char* from = const_cast<char*>(text.data());
    char* to = utf8.data();
    std::size_t from_left = length;
    std::size_t to_left = utf8.size();
    if (iconv(conversion_.get(), &from, &from_left, &to, &to_left) != SIZE_MAX) {
      converted_.append(utf8.data(), to);
      return length;
    }
    // MySQL's latin1 has control characters in the five places that CP1252 leaves empty.
    if (latin1_) {
      converted_ += {'\xc2', text.front()};
      return 1;
    }
  }
  return 0;
}

}  // namespace ttbulk::database::mysql_dump
