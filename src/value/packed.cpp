#include "ttbulk/value/packed.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ttbulk/base/packer.hpp"
#include "ttbulk/value/cursor.hpp"
#include "ttbulk/value/extensions.hpp"
#include "ttbulk/value/number.hpp"
#include "ttbulk/value/print.hpp"

namespace ttbulk::value {
namespace {

using base::Token;
using schema::Type;
using Kind = Token::Kind;

// With the tuple itself and the request around it, what a server's Lua still passes on.
constexpr int kDeepest = 124;
// Tarantool keeps the extension types from 0 to this for itself.
constexpr std::int8_t kLastReserved = 8;

bool server_holds(const StoredDecimal& number, std::size_t size, schema::Version server) {
  const int limit = server >= schema::Version{3, 5} ? 76 : 38;
  return number.scale <= limit &&
         static_cast<int>(number.count) - std::min(number.scale, 0) <= limit &&
         size <= static_cast<std::size_t>(limit) / 2 + 1 + (number.scale < -32 ? 2 : 1);
}

Problem check_next(std::string_view& bytes, schema::Version server, int depth) {
  const Token token = base::take_token(bytes);
  if (token.kind == Kind::extension) {
    const std::optional<Type> type = type_of_extension(token);
    if (!type) {
      return fmt::format("it holds a damaged msgpack extension of type {}", token.extension);
    }
    if (const auto number = read_decimal(token);
        !server_has(server, *type) ||
        (number && !server_holds(*number, token.data.size(), server))) {
      return fmt::format("this server cannot hold such a {}", schema::type_name(*type));
    }
  }
  if (token.children() != 0 && depth == kDeepest) {
    return fmt::format("expected values nested at most {} deep", kDeepest);
  }
  for (std::uint64_t left = token.children(); left != 0; --left) {
    if (Problem problem = check_next(bytes, server, depth + 1); !problem.empty()) {
      return problem;
    }
  }
  return {};
}

bool is_own_type(Type type, const Token& token) {
  const bool open = is_open(type);
  switch (token.kind) {
    case Kind::boolean:
      return open || type == Type::boolean;
    case Kind::natural:
    case Kind::negative:
      return open || type == Type::number || type == Type::integer ||
             (type == Type::unsigned_integer && token.kind == Kind::natural);
    case Kind::float32:
      return open || type == Type::number || type == Type::float32;
    case Kind::float64:
      return open || type == Type::number || type == Type::double_float || type == Type::float64;
    case Kind::string:
      return open || type == Type::string;
    case Kind::binary:
      return open || type == Type::varbinary;
    case Kind::extension: {
      const std::optional<Type> own = type_of_extension(token);
      return type == Type::any || type == own || (type == Type::number && own == Type::decimal) ||
             (type == Type::scalar && own != Type::any && own != Type::interval);
    }
    default:
      return type == Type::any || type == (token.kind == Kind::map ? Type::map : Type::array);
  }
}

}  // namespace

std::optional<Type> type_of_extension(const Token& token) {
  return read_decimal(token)                                      ? Type::decimal
         : is_uuid(token)                                         ? Type::uuid
         : read_datetime(token)                                   ? Type::datetime
         : read_interval(token)                                   ? Type::interval
         : token.extension < 0 || token.extension > kLastReserved ? std::optional(Type::any)
                                                                  : std::nullopt;
}

Problem encode_packed(const Spec& spec, std::string_view value, base::Buffer& out) {
  const Token token = base::first_token(value);
  if (token.kind >= Kind::extension) {
    std::string_view bytes = value;
    if (Problem problem = check_next(bytes, spec.server, 0); !problem.empty()) {
      return problem;
    }
  }
  if (is_own_type(spec.type, token) && (!spec.dates || spec.type == Type::datetime)) {
    // Keys are hashed by their bytes.
    if (token.kind == Kind::natural) {
      base::Packer(out).pack_uint64(token.number);
    } else if (token.kind == Kind::negative) {
      base::Packer(out).pack_int64(token.integer());
    } else if (token.kind == Kind::string) {
      base::pack_string(out, token.data);
    } else {
      out.append(value);
    }
    return {};
  }
  if (token.kind == Kind::float32 &&
      (spec.type == Type::double_float || spec.type == Type::float64)) {
    pack_float(out, token.real());
    return {};
  }
  thread_local base::Buffer text;
  text.clear();
  print_text(spec.type, value, text);
  const bool number = token.is_integer() || token.is_float() || read_decimal(token);
  return number && is_numeric(spec.type) && !spec.dates
             ? encode_number(spec, spec.type, text.view(), plain_notation(), out)
             : encode_alone(spec, text.view(), out);
}

}  // namespace ttbulk::value
