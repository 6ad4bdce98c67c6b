#pragma once

#include <fast_float/fast_float.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>

// Readers for the commonest spellings, to be inlined. What they decline, encode() decides.
namespace ttbulk::value {

inline constexpr std::uint64_t kEachByte = 0x0101010101010101;

// One to eight digits. Eight bytes must be readable.
inline bool quick_eight(const char* text, std::size_t size, std::uint64_t& value) {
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

// Up to seven digits, a point, and up to eight more. Both the digits and the power of ten
// are then exact doubles, so their quotient is the nearest one.
inline bool quick_short_fraction(std::string_view text, double& value) {
  static constexpr std::array<std::int64_t, 9> kPowers = {
      1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};
  const std::uint64_t word = fast_float::read_u64(text.data()) ^ '.' * kEachByte;
  const auto point =
      static_cast<std::size_t>(std::countr_zero((word - kEachByte) & ~word & 0x80 * kEachByte) / 8);
  const std::size_t places = text.size() - point - 1;
  std::uint64_t whole = 0;
  std::uint64_t fraction = 0;
  if (point - 1 >= 7 || places - 1 >= 8 || !quick_eight(text.data(), point, whole) ||
      !quick_eight(text.data() + point + 1, places, fraction)) {
    return false;
  }
  value = static_cast<double>(static_cast<std::int64_t>(whole) * kPowers[places] +
                              static_cast<std::int64_t>(fraction)) /
          static_cast<double>(kPowers[places]);
  return true;
}

// With a decimal point. Zero is declined where it may be an underflow. Eight bytes past the text
// must be readable.
inline bool quick_double(std::string_view text, double& value) {
  const bool negative = text.front() == '-';
  if (quick_short_fraction({text.begin() + negative, text.end()}, value)) {
    value =
        std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) | std::uint64_t{negative} << 63U);
    return true;
  }
  const auto result = fast_float::from_chars(text.begin(), text.end(), value);
  return result.ec == std::errc() && result.ptr == text.end() &&
         (std::isnormal(value) || (value == 0 && text.size() < 6));
}

// One to five bytes, of which eight must be readable. True and false take the same branches.
inline std::optional<bool> quick_boolean(std::string_view text) {
  if (text.size() - 1 >= 5) {
    return std::nullopt;
  }
  constexpr auto key_of = [](std::string_view word) {
    std::uint64_t key = 0;
    for (const char c : word) {
      key = key >> 8U | static_cast<std::uint64_t>(c) << 56U;
    }
    return key | word.size();
  };
  const std::uint64_t word = fast_float::read_u64(text.data()) << (8 * (8 - text.size()));
  // Letters have bit 6, and lower case adds bit 5.
  const std::uint64_t key = word | (word & 0x40 * kEachByte) >> 1U | text.size();
  const auto count = [key](auto... words) { return (static_cast<int>(key == words) + ...); };
  constexpr std::array kYes = {key_of("true"), key_of("t"), key_of("yes"), key_of("1")};
  constexpr std::array kNo = {key_of("false"), key_of("f"), key_of("no"), key_of("0")};
  const int yes = std::apply(count, kYes);
  return yes + std::apply(count, kNo) != 0 ? std::optional(yes != 0) : std::nullopt;
}

}  // namespace ttbulk::value
