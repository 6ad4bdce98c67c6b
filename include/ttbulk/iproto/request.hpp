#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "ttbulk/base/packer.hpp"

namespace ttbulk::iproto {

// A request's body is `head` followed by `payload`, which must stay valid until it is sent.
struct Request {
  std::uint8_t type = 0;
  std::string head;
  std::string_view payload;

  // `arguments`, `tuple` and `key` are msgpack arrays.
  static Request call(std::string_view function, std::string_view arguments = "\x90");
  static Request eval(std::string_view code, std::string_view arguments = "\x90");
  static Request write(bool replace, std::uint32_t space, std::string_view tuple);
  static Request select(std::uint32_t space, std::uint32_t index, std::string_view key);
  // The rows that follow `key` in the index; with an empty key, its first rows.
  static Request select_after(std::uint32_t space, std::uint32_t index, std::string_view key,
                              std::size_t limit);
  static Request login(std::string_view user, std::string_view arguments);
  // Asks, among other things, how to log in. It needs Tarantool 2.10, and no rights.
  static Request identify();
  // Asks for the instance's vclock and whether it is read-only. It needs no rights.
  static Request vote();
};

// Bytes that are msgpack already.
struct Packed {
  std::string_view bytes;
};
inline constexpr Packed kNil{"\xc0"};

inline void pack(base::Buffer& out, Packed value) { out.append(value.bytes); }
inline void pack(base::Buffer& out, std::string_view value) { base::pack_string(out, value); }
template <std::floating_point Number>
void pack(base::Buffer& out, Number value) {
  base::Packer(out).pack_double(value);
}
template <std::integral Number>
void pack(base::Buffer& out, Number value) {
  if constexpr (std::same_as<Number, bool>) {
    out.append(value ? "\xc3" : "\xc2");
  } else {
    base::Packer(out).pack_int64(static_cast<std::int64_t>(value));
  }
}

template <typename... Values>
[[nodiscard]] std::string pack_array(const Values&... values) {
  base::Buffer out;
  base::Packer(out).pack_array(sizeof...(values));
  (pack(out, values), ...);
  return std::string(out.view());
}

// Takes keys and values in turn.
template <typename... Values>
[[nodiscard]] std::string pack_map(const Values&... values) {
  base::Buffer out;
  base::Packer(out).pack_map(sizeof...(values) / 2);
  (pack(out, values), ...);
  return std::string(out.view());
}

}  // namespace ttbulk::iproto
