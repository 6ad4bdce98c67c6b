#include "ttbulk/target/sharding.hpp"

#include <endian.h>
#include <fmt/chrono.h>
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstring>

#include "ttbulk/base/packer.hpp"
#include "ttbulk/target/tuple.hpp"

namespace ttbulk::target {
namespace {

// From here on, Tarantool hands an integer to Lua as a C value, which prints with a suffix.
constexpr std::int64_t kFirstBoxedInteger = 100'000'000'000'000;

// CRC-32C without the final inversion, as Tarantool's digest.crc32 has it.
class Checksum {
 public:
  void add(std::string_view bytes) {
    for (const char byte : bytes) {
      value_ = kTable[(value_ ^ static_cast<unsigned char>(byte)) & 0xffU] ^ (value_ >> 8U);
    }
  }
  void add(const fmt::format_int& digits) { add({digits.data(), digits.size()}); }
  [[nodiscard]] std::uint32_t value() const { return value_; }

 private:
  static constexpr auto kTable = [] {
    std::array<std::uint32_t, 256> table{};
    for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
      table[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) {
        table[byte] = (table[byte] >> 1U) ^ ((table[byte] & 1U) * 0x82f63b78U);
      }
    }
    return table;
  }();

  std::uint32_t value_ = 0xffffffff;
};

std::string uuid_text(std::string_view data) {
  std::string text;
  for (std::size_t index = 0; index < data.size(); ++index) {
    const bool dash = index == 4 || index == 6 || index == 8 || index == 10;
    text += fmt::format("{}{:02x}", dash ? "-" : "", static_cast<unsigned char>(data[index]));
  }
  return text;
}

// LuaJIT's %.14g, which rounds an exact tie away from zero and not to even.
std::string double_text(double number) {
  if (std::isnan(number)) {
    return "nan";
  }
  constexpr std::size_t kFifteenthDigit = 15;
  const std::string exact = fmt::format("{:.40e}", std::abs(number));
  const bool tie = std::isfinite(number) && exact[kFifteenthDigit] == '5' &&
                   exact.find_first_not_of('0', kFifteenthDigit + 1) == exact.find('e');
  return fmt::format("{:.14g}", tie ? std::nextafter(number, 2 * number) : number);
}

// Unset for a time in a named zone.
std::optional<std::string> datetime_text(std::string_view data) {
  struct {
    std::uint64_t seconds;
    std::uint32_t nanoseconds;
    std::uint16_t offset;
    std::uint16_t zone;
  } raw{};
  std::memcpy(&raw, data.data(), std::min(data.size(), sizeof raw));
  if (raw.zone != 0) {
    return std::nullopt;
  }
  const int minutes = static_cast<std::int16_t>(le16toh(raw.offset));
  const std::tm time = fmt::gmtime(static_cast<std::time_t>(le64toh(raw.seconds)) + minutes * 60);
  std::string text = fmt::format("{:04}-{:%m-%dT%H:%M:%S}.{:09}", time.tm_year + 1900, time,
                                 le32toh(raw.nanoseconds));
  while (text.ends_with("000")) {
    text.resize(text.size() - 3);
  }
  if (text.ends_with('.')) {
    text.pop_back();
  }
  return minutes == 0 ? text + "Z"
                      : fmt::format("{}{}{:02}{:02}", text, minutes < 0 ? '-' : '+',
                                    std::abs(minutes) / 60, std::abs(minutes) % 60);
}

std::optional<std::string> extension_text(const msgpack::object_ext& extension) {
  const std::string_view data(extension.data(), extension.size);
  switch (extension.type()) {
    case kDecimal:
      return decimal_text(data);
    case kUuid:
      return uuid_text(data);
    case kDatetime:
      return datetime_text(data);
    default:
      return std::nullopt;
  }
}

// What Lua's tostring() gives.
bool add_as_text(Checksum& checksum, const msgpack::object& value) {
  switch (value.type) {
    case msgpack::type::POSITIVE_INTEGER:
      checksum.add(fmt::format_int(value.via.u64));
      checksum.add(value.via.u64 >= kFirstBoxedInteger ? "ULL" : "");
      return true;
    case msgpack::type::NEGATIVE_INTEGER:
      checksum.add(fmt::format_int(value.via.i64));
      checksum.add(value.via.i64 <= -kFirstBoxedInteger ? "LL" : "");
      return true;
    case msgpack::type::FLOAT32:
    case msgpack::type::FLOAT64:
      checksum.add(double_text(value.via.f64));
      return true;
    case msgpack::type::BOOLEAN:
      checksum.add(value.via.boolean ? "true" : "false");
      return true;
    case msgpack::type::NIL:
      checksum.add("cdata<void *>: NULL");
      return true;
    case msgpack::type::EXT: {
      const auto text = extension_text(value.via.ext);
      checksum.add(text.value_or(""));
      return text.has_value();
    }
    default:
      return false;
  }
}

bool add_as_msgpack(Checksum& checksum, const msgpack::object& value, std::string_view field) {
  if (value.type == msgpack::type::FLOAT32 || value.type == msgpack::type::FLOAT64) {
    const double number = value.via.f64;
    if (!(number >= -0x1p63 && number < 0x1p64)) {
      return false;
    }
    // Lua writes a whole number as an integer; only some versions of the packer do.
    base::Buffer packed;
    if (number != std::trunc(number)) {
      base::Packer(packed).pack_double(number);
    } else if (number < 0) {
      base::Packer(packed).pack_int64(static_cast<std::int64_t>(number));
    } else {
      base::Packer(packed).pack_uint64(static_cast<std::uint64_t>(number));
    }
    checksum.add(packed.view());
    return true;
  }
  checksum.add(field);
  return value.type != msgpack::type::BIN && value.type != msgpack::type::ARRAY &&
         value.type != msgpack::type::MAP;
}

}  // namespace

std::optional<ShardingFunction> parse_sharding_function(std::string_view name) {
  if (name == "strcrc32" || name == "vshard.router.bucket_id_strcrc32" ||
      name == "vshard.router.bucket_id") {
    return ShardingFunction::strcrc32;
  }
  if (name == "mpcrc32" || name == "vshard.router.bucket_id_mpcrc32") {
    return ShardingFunction::mpcrc32;
  }
  return std::nullopt;
}

bool can_hash(schema::Type type) {
  using enum schema::Type;
  return type != any && type != varbinary && type != interval && type != array && type != map;
}

std::optional<std::uint32_t> key_checksum(ShardingFunction function,
                                          std::span<const std::string_view> key) {
  Checksum checksum;
  for (const std::string_view field : key) {
    const msgpack::object value = decode_field(field);
    if (value.type == msgpack::type::STR) {
      checksum.add({value.via.str.ptr, value.via.str.size});
    } else if (!(function == ShardingFunction::strcrc32 ? add_as_text(checksum, value)
                                                        : add_as_msgpack(checksum, value, field))) {
      return std::nullopt;
    }
  }
  return checksum.value();
}

}  // namespace ttbulk::target
