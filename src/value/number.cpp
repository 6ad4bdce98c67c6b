#include "ttbulk/value/number.hpp"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "ttbulk/base/packer.hpp"
#include "ttbulk/value/cursor.hpp"
#include "value/scanner.hpp"

namespace ttbulk::value {
namespace {

using schema::Type;

struct Range {
  std::int64_t least;
  std::uint64_t most;
};

template <typename Integer>
constexpr Range kRange{std::numeric_limits<Integer>::min(), std::numeric_limits<Integer>::max()};

std::optional<Range> range_of(Type type) {
  switch (type) {
    case Type::integer:
      return Range{kRange<std::int64_t>.least, kRange<std::uint64_t>.most};
    case Type::int8:
      return kRange<std::int8_t>;
    case Type::uint8:
      return kRange<std::uint8_t>;
    case Type::int16:
      return kRange<std::int16_t>;
    case Type::uint16:
      return kRange<std::uint16_t>;
    case Type::int32:
      return kRange<std::int32_t>;
    case Type::uint32:
      return kRange<std::uint32_t>;
    case Type::int64:
      return kRange<std::int64_t>;
    case Type::uint64:
    case Type::unsigned_integer:
      return kRange<std::uint64_t>;
    default:
      return std::nullopt;
  }
}

// The digits of a fixed-point decimal type, or 0 for any other type.
int fixed_precision(Type type) {
  switch (type) {
    case Type::decimal32:
      return 9;
    case Type::decimal64:
      return 18;
    case Type::decimal128:
      return 38;
    case Type::decimal256:
      return 76;
    default:
      return 0;
  }
}

bool pack_integer(const Number& number, Range range, base::Buffer& out) {
  const std::optional<std::uint64_t> magnitude = number.whole() ? number.magnitude() : std::nullopt;
  const std::uint64_t limit =
      number.negative ? 0 - static_cast<std::uint64_t>(range.least) : range.most;
  if (!magnitude || *magnitude > limit) {
    return false;
  }
  if (number.negative) {
    base::Packer(out).pack_int64(static_cast<std::int64_t>(0 - *magnitude));
  } else {
    base::Packer(out).pack_uint64(*magnitude);
  }
  return true;
}

// The nearest float, unless that is an infinity, or zero for a number that is not.
template <typename Float>
std::optional<Float> nearest(Number& number) {
  Float value = 0;
  if (number.count != 0) {
    number.digits[number.count] = 'e';
    const char* end =
        std::to_chars(number.digits + number.count + 1, std::end(number.digits), number.exponent)
            .ptr;
    fast_float::from_chars(number.digits, end, value);
    if (value == 0 || std::isinf(value)) {
      return std::nullopt;
    }
  }
  return number.negative ? -value : value;
}

// Whether `value`, printed to as many digits as `number` has, gives it back.
template <typename Float>
bool prints_back(Float value, const Number& number) {
  if (number.count == 0 ||
      (number.count <= std::numeric_limits<Float>::digits10 && std::isnormal(value))) {
    return true;
  }
  char printed[Number::kMaxDigits + 16];
  char* end = std::to_chars(printed, std::end(printed), std::abs(value),
                            std::chars_format::scientific, number.count - 1)
                  .ptr;
  end = std::remove(printed, std::find(printed, end, 'e'), '.');
  return std::equal(printed, end, number.digits, number.digits + number.count);
}

void pack_decimal(const Number& number, base::Buffer& out) {
  char body[48] = {};
  Cursor cursor{body};
  msgpack::packer<Cursor>(cursor).pack_int64(-number.exponent);
  // Two digits a byte, ending in the sign.
  char* const last = cursor.at + number.count / 2;
  *last = number.negative ? 0x0d : 0x0c;
  for (int place = 1; place <= number.count; ++place) {
    const int digit = number.digits[number.count - place] - '0';
    char& pair = last[-(place / 2)];
    pair = static_cast<char>(pair | digit << (place % 2 * 4));
  }
  pack_extension(out, Extension::decimal, {body, last + 1});
}

Problem encode_decimal(Number& number, schema::Version server, base::Buffer& out) {
  const int limit = server >= schema::Version{3, 5} ? 76 : 38;
  if (number.count == 0) {
    number.exponent = std::min<std::int64_t>(number.exponent, 0);
  }
  if (number.count + std::max<std::int64_t>(number.exponent, 0) > limit ||
      -number.exponent > limit) {
    return fmt::format("expected at most {} digits, which is all that this server's decimals hold",
                       limit);
  }
  pack_decimal(number, out);
  return {};
}

Problem encode_fixed(Number& number, const Spec& spec, int precision, base::Buffer& out) {
  const std::int64_t surplus = std::max<std::int64_t>(0, -number.exponent - spec.scale);
  if (number.count != 0) {
    if (surplus > number.trailing_zeros() ||
        number.count + number.exponent + spec.scale > precision) {
      return fmt::format("expected at most {} digits at a scale of {}", precision, spec.scale);
    }
    number.count -= static_cast<int>(surplus);
  }
  number.exponent += surplus;
  return encode_decimal(number, spec.server, out);
}

Problem encode_any_number(Number& number, schema::Version server, base::Buffer& out) {
  if (pack_integer(number, {kRange<std::int64_t>.least, kRange<std::uint64_t>.most}, out)) {
    return {};
  }
  if (const auto value = nearest<double>(number); value && prints_back(*value, number)) {
    pack_float(out, *value);
    return {};
  }
  if (!server_has(server, Type::decimal)) {
    return "expected a number that a double holds, as this server has no decimals";
  }
  return encode_decimal(number, server, out);
}

// Infinity and NaN, for the types that have them.
bool pack_non_finite(Type type, std::string_view text, base::Buffer& out) {
  if (text.starts_with('+') && !text.starts_with("+-")) {
    text.remove_prefix(1);
  }
  double value = 0;
  if (text.empty() || !is_letter(text.back()) ||
      fast_float::from_chars(text.begin(), text.end(), value).ptr != text.end()) {
    return false;
  }
  if (type == Type::float32) {
    pack_float(out, static_cast<float>(value));
  } else if (type == Type::double_float || type == Type::float64 || type == Type::number) {
    pack_float(out, value);
  } else {
    return false;
  }
  return true;
}

}  // namespace

bool is_integer(Type type) { return range_of(type).has_value(); }

bool is_numeric(Type type) {
  return is_integer(type) || fixed_precision(type) != 0 || type == Type::number ||
         type == Type::double_float || type == Type::decimal || type == Type::float32 ||
         type == Type::float64;
}

Problem encode_number(const Spec& spec, Type type, std::string_view text, const Notation& notation,
                      base::Buffer& out) {
  Number number;
  const std::optional<Range> range = range_of(type);
  if (!number.read(text, notation)) {
    if (pack_non_finite(type, text, out)) {
      return {};
    }
    const bool separators_at_fault = !text.empty() && is_digit(text.back()) &&
                                     text.find_first_not_of("0123456789+-.,' `") == text.npos;
    return fmt::format("expected a {}number{}", range ? "whole " : "",
                       separators_at_fault ? "; see --dec-sep and --th-sep" : "");
  }
  if (range) {
    if (pack_integer(number, *range, out)) {
      return {};
    }
    return number.whole()
               ? fmt::format("expected a number from {} to {}", range->least, range->most)
               : "expected a whole number";
  }
  switch (type) {
    case Type::number:
      return encode_any_number(number, spec.server, out);
    case Type::decimal:
      return encode_decimal(number, spec.server, out);
    case Type::double_float:
    case Type::float64:
      if (const auto value = nearest<double>(number)) {
        pack_float(out, *value);
        return {};
      }
      return "expected a number within the range of a double";
    case Type::float32:
      if (const auto value = nearest<float>(number); value && prints_back(*value, number)) {
        pack_float(out, *value);
        return {};
      }
      return "expected a number that a 32-bit float holds without losing digits";
    default:
      return encode_fixed(number, spec, fixed_precision(type), out);
  }
}

}  // namespace ttbulk::value
