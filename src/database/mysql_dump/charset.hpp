#pragma once

#include <iconv.h>

#include <memory>
#include <string>
#include <string_view>

namespace ttbulk::database::mysql_dump {

// One of MySQL's character sets, from which values are converted one by one: a dump escapes bytes
// and not characters, so its files as a whole are not text in that set.
class Charset {
 public:
  // Null if the text is UTF-8 already. Throws base::Error if the name is unknown.
  [[nodiscard]] static std::unique_ptr<Charset> named(std::string_view name);

  Charset(iconv_t conversion, bool latin1)
      : conversion_(conversion, iconv_close), latin1_(latin1) {}

  // False, leaving `text` as it was, if it is not in this set.
  [[nodiscard]] bool to_utf8(std::string& text);

 private:
  // Returns the character's length, or 0.
  std::size_t append_character(std::string_view text);

  std::unique_ptr<void, decltype(&iconv_close)> conversion_;
  bool latin1_;
  std::string converted_;
};

}  // namespace ttbulk::database::mysql_dump
