#pragma once

#include <fast_float/fast_float.h>

#include <cmath>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

// Readers for the commonest spellings, to be inlined. What they decline, encode() decides.
namespace ttbulk::value {

// One to eight digits. Eight bytes must be readable.
inline bool quick_eight(const char* text, std::size_t size, std::uint64_t& value) {
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  std::uint64_t word = (fast_float::read_u64(text) ^ '0' * kEachByte) << (8 * (8 - size));
  if (((word | (word + 0x76 * kEachByte)) & 0x80 * kEachByte) != 0) {
    return false;
  }
  word = (word * 10 + (word >> 8U)) & 0x00ff00ff00ff00ff;
  word = (word * 100 + (word >> 16U)) & 0x0000ffff0000ffff;
  value = (word * 10000 + (word >> 32U)) & 0xffffffff;
  return true;
}

// One to sixteen digits. Eight bytes past the text must be readable.
inline bool quick_digits(std::string_view text, std::uint64_t& value) {
  if (text.size() - 1 < 8) {
    return quick_eight(text.data(), text.size(), value);
  }
  std::uint64_t low = 0;
  if (text.size() - 1 >= 16 || !quick_eight(text.data(), text.size() - 8, value) ||
      !quick_eight(text.end() - 8, 8, low)) {
    return false;
  }
  value = value * 100'000'000 + low;
  return true;
}

// With a decimal point. Zero is declined where it may be an underflow.
inline bool quick_double(std::string_view text, double& value) {
  const auto result = fast_float::from_chars(text.begin(), text.end(), value);
  return result.ec == std::errc() && result.ptr == text.end() &&
         (std::isnormal(value) || (value == 0 && text.size() < 6));
}

inline std::optional<bool> read_boolean(std::string_view text) {
  if (text.empty() || text.size() > 5) {
    return std::nullopt;
  }
  constexpr auto folded = [](std::string_view word) {
    std::uint64_t key = 1;
    for (const char c : word) {
      key = key << 8U | static_cast<unsigned char>(c >= 'A' && c <= 'Z' ? c | 0x20 : c);
    }
    return key;
  };
  const std::uint64_t key = folded(text);
  const bool yes = (key == folded("true")) | (key == folded("t")) | (key == folded("yes")) |
                   (key == folded("1"));
  const bool no = (key == folded("false")) | (key == folded("f")) | (key == folded("no")) |
                  (key == folded("0"));
  return yes | no ? std::optional(yes) : std::nullopt;
}

}  // namespace ttbulk::value
