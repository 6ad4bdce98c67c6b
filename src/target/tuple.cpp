#include "ttbulk/target/tuple.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <vector>

#include "ttbulk/base/hash.hpp"
#include "ttbulk/base/packer.hpp"
#include "ttbulk/target/scanner.hpp"

namespace ttbulk::target {
namespace {

using iproto::Node;

// A long double holds every 64-bit integer and every double exactly.
std::optional<long double> number_of(const msgpack::object& value) {
  switch (value.type) {
    case msgpack::type::POSITIVE_INTEGER:
      return static_cast<long double>(value.via.u64);
    case msgpack::type::NEGATIVE_INTEGER:
      return static_cast<long double>(value.via.i64);
    case msgpack::type::FLOAT32:
    case msgpack::type::FLOAT64:
      return value.via.f64;
    default:
      return std::nullopt;
  }
}

// Lua on older servers turns binary into a string.
std::optional<std::string_view> bytes_of(const msgpack::object& value) {
  switch (value.type) {
    case msgpack::type::STR:
      return std::string_view(value.via.str.ptr, value.via.str.size);
    case msgpack::type::BIN:
      return std::string_view(value.via.bin.ptr, value.via.bin.size);
    default:
      return std::nullopt;
  }
}

std::string_view typed_extension(const msgpack::object& value) {
  return {value.via.ext.ptr, std::size_t{value.via.ext.size} + 1};
}

bool same_value(Node ours, Node theirs);

bool same_map(Node ours, Node theirs) {
  const auto candidates = theirs.entries();
  const auto entries = ours.entries();
  const auto same_entry = [](const auto& left, const auto& right) {
    return same_value(left.first, right.first) && same_value(left.second, right.second);
  };
  return std::ranges::is_permutation(entries, candidates, same_entry);
}

bool same_value(Node ours, Node theirs) {
  const msgpack::object& left = ours.object();
  const msgpack::object& right = theirs.object();
  if (const auto number = number_of(left)) {
    const auto other = number_of(right);
    return other && (*number == *other || (std::isnan(*number) && std::isnan(*other)));
  }
  if (const auto bytes = bytes_of(left)) {
    return bytes == bytes_of(right);
  }
  if (left.type != right.type) {
    return false;
  }
  switch (left.type) {
    case msgpack::type::ARRAY:
      return std::ranges::equal(ours.elements(), theirs.elements(), same_value);
    case msgpack::type::MAP:
      return same_map(ours, theirs);
    case msgpack::type::EXT:
      return typed_extension(left) == typed_extension(right);
    default:
      return ours.is_true() == theirs.is_true();
  }
}

bool same_field(const schema::Space& space, std::size_t number, Node ours, Node theirs) {
  const bool filled = number < space.fields.size() && space.fields[number].filled_when_null;
  return (filled && ours.at(number).is_nil()) || same_value(ours.at(number), theirs.at(number));
}

}  // namespace

void split_fields(std::string_view tuple, std::span<std::string_view> fields) {
  const std::uint64_t count = base::take_token(tuple).number;
  for (std::size_t number = 0; number < fields.size(); ++number) {
    fields[number] = number < count ? base::take_value(tuple) : base::kPackedNil;
  }
}

std::string_view field_of(std::string_view tuple, std::uint32_t number) {
  if (number >= base::take_token(tuple).number) {
    return base::kPackedNil;
  }
  std::string_view field = base::take_value(tuple);
  for (; number != 0; --number) {
    field = base::take_value(tuple);
  }
  return field;
}

void append_with_field(base::Buffer& out, std::string_view tuple, std::string_view field,
                       std::int64_t value) {
  const auto offset = static_cast<std::size_t>(field.data() - tuple.data());
  out.append(tuple.substr(0, offset));
  base::Packer(out).pack_int64(value);
  out.append(tuple.substr(offset + field.size()));
}

msgpack::object decode_field(std::string_view field) {
  // Nearly every key is an unsigned integer or a string, which need no allocating decoder.
  const base::Token token = base::first_token(field);
  msgpack::object value;
  if (token.kind == base::Token::Kind::natural) {
    value.type = msgpack::type::POSITIVE_INTEGER;
    value.via.u64 = token.number;
  } else if (token.kind == base::Token::Kind::string) {
    value.type = msgpack::type::STR;
    value.via.str = {static_cast<std::uint32_t>(token.data.size()), token.data.data()};
  } else {
    thread_local iproto::Document document;
    document.parse(field);
    value = document.root().object();
  }
  return value;
}

std::string decimal_text(std::string_view data) {
  iproto::Document scale;
  data.remove_prefix(scale.parse(data));
  std::string digits;
  for (const char byte : data) {
    digits += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  }
  const std::string sign = digits.back() == 'b' || digits.back() == 'd' ? "-" : "";
  digits.pop_back();
  digits.erase(0, std::min(digits.find_first_not_of('0'), digits.size() - 1));

  // Tarantool never prints an exponent.
  const std::int64_t exponent = -scale.root().integer().value_or(0);
  const std::int64_t whole_digits = std::ssize(digits) + exponent;
  if (exponent >= 0) {
    return sign + digits + std::string(static_cast<std::size_t>(exponent), '0');
  }
  if (whole_digits <= 0) {
    return sign + "0." + std::string(static_cast<std::size_t>(-whole_digits), '0') + digits;
  }
  return sign + digits.insert(static_cast<std::size_t>(whole_digits), ".");
}

std::string primary_key(const schema::Space& space, std::string_view tuple) {
  return key_in(space.primary(), tuple);
}

bool same_tuple(const schema::Space& space, Node ours, Node theirs) {
  for (std::size_t number = 0; number < std::max(ours.size(), theirs.size()); ++number) {
    if (!same_field(space, number, ours, theirs)) {
      return false;
    }
  }
  return true;
}

bool same_key(const schema::Space& space, Node ours, Node theirs) {
  return std::ranges::all_of(space.primary().parts, [&](const schema::KeyPart& part) {
    return same_field(space, part.field, ours, theirs);
  });
}

std::uint64_t loose_key_hash(const schema::Space& space, Node tuple) {
  std::uint64_t hash = 0;
  for (const schema::KeyPart& part : space.primary().parts) {
    const msgpack::object value = tuple.at(part.field).object();
    if (space.fields[part.field].filled_when_null) {
      continue;
    }
    if (const auto number = number_of(value)) {
      hash = base::hash(
          {}, hash + std::bit_cast<std::uint64_t>(std::fabs(static_cast<double>(*number))));
    } else {
      hash = base::hash(
          value.type == msgpack::type::EXT ? typed_extension(value) : bytes_of(value).value_or(""),
          hash);
    }
  }
  return hash;
}

}  // namespace ttbulk::target
