#pragma once

#include <endian.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

// Walking msgpack in place. msgpack-c allocates for each container and hides where values end.
namespace ttbulk::base {

// A scalar, or the head of a container.
struct Token {
  enum class Kind : std::uint8_t {
    nil,
    boolean,
    natural,
    negative,
    float32,
    float64,
    string,
    binary,
    extension,
    array,
    map,
  };

  Kind kind = Kind::nil;
  std::int8_t extension = 0;
  // A boolean, an integer's or a float's bits, or the number of elements or pairs.
  std::uint64_t number = 0;
  // Of a string, a binary or an extension.
  std::string_view data;

  [[nodiscard]] bool is_integer() const { return kind == Kind::natural || kind == Kind::negative; }
  [[nodiscard]] bool is_float() const { return kind == Kind::float32 || kind == Kind::float64; }
  [[nodiscard]] std::int64_t integer() const { return static_cast<std::int64_t>(number); }
  [[nodiscard]] double real() const {
    return kind == Kind::float32 ? std::bit_cast<float>(static_cast<std::uint32_t>(number))
                                 : std::bit_cast<double>(number);
  }
  // How many values follow as its content.
  [[nodiscard]] std::uint64_t children() const {
    return kind == Kind::array ? number : kind == Kind::map ? 2 * number : 0;
  }
};

inline constexpr std::string_view kPackedNil = "\xc0";

// Takes the next token. Where there is none, `bytes` is left as it was: they end too soon, or start
// with the one marker that msgpack leaves unused.
[[gnu::always_inline]] inline Token take_token(std::string_view& bytes) {
  using enum Token::Kind;
  if (bytes.empty()) {
    return {};
  }
  const auto marker = static_cast<unsigned char>(bytes.front());
  Token token;
  std::size_t head = 1;
  const auto follow = [&](Token::Kind kind, unsigned log_width) {
    token.kind = kind;
    head += std::size_t{1} << log_width;
    if (bytes.size() > sizeof token.number) {
      std::memcpy(&token.number, bytes.data() + 1, sizeof token.number);
      token.number = be64toh(token.number) >> (64U - (8U << log_width));
    } else {
      for (const char byte : bytes.substr(1, head - 1)) {
        token.number = token.number << 8U | static_cast<unsigned char>(byte);
      }
    }
  };
  if (marker < 0x80) {
    token = {.kind = natural, .number = marker};
  } else if (marker < 0xa0) {
    token = {.kind = marker < 0x90 ? map : array, .number = marker & 0xfU};
  } else if (marker < 0xc0) {
    token = {.kind = string, .number = marker & 0x1fU};
  } else if (marker < 0xc4) {
    token = {.kind = marker == 0xc0 ? nil : boolean, .number = marker & 1U};
    head = marker == 0xc1 ? 0 : 1;
  } else if (marker < 0xca) {
    follow(marker < 0xc7 ? binary : extension, (marker - 0xc4U) % 3);
  } else if (marker < 0xd0) {
    follow(marker == 0xca ? float32 : marker == 0xcb ? float64 : natural, marker & 3U);
  } else if (marker < 0xd4) {
    follow(negative, marker & 3U);
    const unsigned spare = 64U - (8U << (marker & 3U));
    token.number =
        static_cast<std::uint64_t>(static_cast<std::int64_t>(token.number << spare) >> spare);
    token.kind = token.integer() < 0 ? negative : natural;
  } else if (marker < 0xd9) {
    token = {.kind = extension, .number = std::uint64_t{1} << (marker - 0xd4U)};
  } else if (marker < 0xdc) {
    follow(string, marker - 0xd9U);
  } else if (marker < 0xe0) {
    follow(marker < 0xde ? array : map, 1 + (marker & 1U));
  } else {
    token = {.kind = negative, .number = ~std::uint64_t{0xff} | marker};
  }
  head += token.kind == extension ? 1 : 0;
  const std::size_t body = token.kind >= string && token.kind <= extension ? token.number : 0;
  if (head + body > bytes.size()) {
    return {};
  }
  if (token.kind == extension) {
    token.extension = static_cast<std::int8_t>(bytes[head - 1]);
  }
  token.data = {bytes.data() + head, body};
  bytes.remove_prefix(head + body);
  return token;
}

[[nodiscard]] inline Token first_token(std::string_view bytes) { return take_token(bytes); }

// Takes one value with all that it contains. If there is no whole one, the result is empty and
// `bytes` starts at the token that is cut short or invalid.
[[nodiscard]] std::string_view take_value(std::string_view& bytes);

// Refills `elements` with those of a well-formed array.
void split_array(std::string_view array, std::vector<std::string_view>& elements);

// A well-formed map's value under a string or an integer key; nil if there is none.
[[nodiscard]] std::string_view value_under(std::string_view map, std::string_view key);
[[nodiscard]] std::string_view value_under(std::string_view map, std::uint64_t key);

}  // namespace ttbulk::base
