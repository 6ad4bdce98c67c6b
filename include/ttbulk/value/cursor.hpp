#pragma once

#include <endian.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "ttbulk/base/packer.hpp"

namespace ttbulk::value {

inline constexpr char kNil = '\xc0';
inline constexpr char kFalse = '\xc2';
inline constexpr char kTrue = '\xc3';

// Tarantool's msgpack extensions.
enum class Extension : std::int8_t { decimal = 1, uuid = 2, datetime = 4, interval = 6 };

// A stream for msgpack::packer over bytes that were reserved beforehand.
struct Cursor {
  char* at;

  void write(const char* bytes, std::size_t count) {
    std::memcpy(at, bytes, count);
    at += count;
  }
};

inline void pack_extension(base::Buffer& out, Extension type, std::string_view body) {
  base::Packer(out).pack_ext(body.size(), static_cast<std::int8_t>(type));
  out.append(body);
}

// msgpack-c writes a whole float as an integer, which a double field refuses.
template <typename Stream>
void pack_float(Stream& out, double number) {
  const std::uint64_t bits = htobe64(std::bit_cast<std::uint64_t>(number));
  out.write("\xcb", 1);
  out.write(reinterpret_cast<const char*>(&bits), sizeof bits);
}

template <typename Stream>
void pack_float(Stream& out, float number) {
  const std::uint32_t bits = htobe32(std::bit_cast<std::uint32_t>(number));
  out.write("\xca", 1);
  out.write(reinterpret_cast<const char*>(&bits), sizeof bits);
}

}  // namespace ttbulk::value
