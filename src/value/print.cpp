#include "ttbulk/value/print.hpp"

#include <cctz/civil_time.h>
#include <fmt/compile.h>
#include <openssl/evp.h>
#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "ttbulk/base/text.hpp"
#include "ttbulk/value/canonical.hpp"
#include "ttbulk/value/date.hpp"
#include "ttbulk/value/extensions.hpp"
#include "ttbulk/value/json.hpp"

namespace ttbulk::value {
namespace {

using base::Buffer;
using base::Token;
using schema::Type;
using Kind = Token::Kind;

// More than any number, date or part of an interval takes.
constexpr std::size_t kRoom = 64;
constexpr std::size_t kLongestShown = 80;
constexpr std::int64_t kNanosPerSecond = 1'000'000'000;
// Deeper values cannot be read back, and are cut off to spare the stack.
constexpr int kDeepestPrinted = 1000;

template <typename Format, typename... Values>
void put(Buffer& out, Format format, Values... values) {
  char* const start = out.room(kRoom);
  out.advance(static_cast<std::size_t>(fmt::format_to(start, format, values...) - start));
}

template <typename Number, typename... Style>
void put_number(Buffer& out, Number number, Style... style) {
  char* const start = out.room(kRoom);
  const char* const end = std::to_chars(start, start + kRoom, number, style...).ptr;
  out.advance(static_cast<std::size_t>(end - start));
}

void put_hex_digits(std::string_view bytes, Buffer& out) {
  char* at = out.room(2 * bytes.size());
  for (const char byte : bytes) {
    *at++ = "0123456789abcdef"[static_cast<unsigned char>(byte) >> 4U];
    *at++ = "0123456789abcdef"[static_cast<unsigned char>(byte) & 0xfU];
  }
  out.advance(2 * bytes.size());
}

bool is_utf8(std::string_view text) {
  unsigned bits = 0;
  for (const char byte : text.substr(0, kRoom)) {
    bits |= static_cast<unsigned char>(byte);
  }
  return (bits < 0x80 && text.size() <= kRoom) || simdjson::validate_utf8(text);
}

void put_real(Type type, const Token& token, Buffer& out) {
  const double number = token.real();
  if (!std::isfinite(number)) {
    out.append(std::isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity");
  } else if (type == Type::float32) {
    put_number(out, static_cast<float>(number));
  } else if (std::abs(number) < 0x1p64 && number == std::trunc(number)) {
    // Every digit, as a field that also takes integers reads it as one.
    put_number(out, number, std::chars_format::fixed, 1);
  } else {
    put_number(out, number);
  }
}

void put_decimal(const StoredDecimal& number, Buffer& out) {
  const std::string_view digits = number.digits();
  out.append(number.negative ? "-" : "");
  if (number.scale < 0) {
    out.append(digits);
    put(out, FMT_COMPILE("e{}"), -number.scale);
    return;
  }
  const auto places = static_cast<std::size_t>(number.scale);
  const std::size_t whole = digits.size() - std::min(places, digits.size());
  out.append(whole == 0 ? "0" : digits.substr(0, whole));
  out.append(places == 0 ? "" : ".");
  for (std::size_t zeros = digits.size(); zeros < places; ++zeros) {
    out.append("0");
  }
  out.append(digits.substr(whole));
}

void put_fraction(std::int64_t nanos, Buffer& out) {
  if (nanos != 0) {
    put(out, FMT_COMPILE(".{:09}"), nanos);
    out.truncate(out.size() - (nanos % 1'000'000 == 0 ? 6 : nanos % 1000 == 0 ? 3 : 0));
  }
}

void put_datetime(const StoredDatetime& date, Buffer& out) {
  const cctz::civil_second local = cctz::civil_second(1970, 1, 1) + date.seconds + date.offset * 60;
  out.append(local.year() < 0 ? "-" : local.year() > 9999 ? "+" : "");
  put(out, FMT_COMPILE("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}"), std::abs(local.year()),
      local.month(), local.day(), local.hour(), local.minute(), local.second());
  put_fraction(date.nanos, out);
  if (date.offset == 0) {
    out.append("Z");
  } else {
    put(out, FMT_COMPILE("{}{:02}:{:02}"), date.offset < 0 ? '-' : '+', std::abs(date.offset) / 60,
        std::abs(date.offset) % 60);
  }
}

// In words, which PostgreSQL reads too, and which unlike ISO 8601 keep each part's own sign.
void put_interval(const StoredInterval& interval, Buffer& out) {
  constexpr std::array kUnits{"years", "months", "weeks", "days", "hours", "minutes"};
  for (std::size_t part = 0; part < kUnits.size(); ++part) {
    if (interval[part] != 0) {
      put(out, FMT_COMPILE("{} {} "), interval[part], kUnits[part]);
    }
  }
  const std::int64_t seconds = interval[kUnits.size()];
  const std::int64_t nanos = interval[kUnits.size() + 1];
  if (nanos / kNanosPerSecond != 0 || (seconds < 0 && nanos > 0) || (seconds > 0 && nanos < 0)) {
    put(out, FMT_COMPILE("{} seconds {} nanoseconds"), seconds, nanos);
    return;
  }
  put(out, FMT_COMPILE("{}{}"), seconds == 0 && nanos < 0 ? "-" : "", seconds);
  put_fraction(std::abs(nanos), out);
  out.append(" seconds");
}

void put_extension(const Token& token, Buffer& out) {
  if (const auto number = read_decimal(token)) {
    put_decimal(*number, out);
  } else if (is_uuid(token)) {
    for (std::size_t from = 0; const std::size_t group : {4U, 2U, 2U, 2U, 6U}) {
      out.append(from == 0 ? "" : "-");
      put_hex_digits(token.data.substr(from, group), out);
      from += group;
    }
  } else if (const auto date = read_datetime(token)) {
    put_datetime(*date, out);
  } else if (const auto interval = read_interval(token)) {
    put_interval(*interval, out);
  } else {
    print_hex(token.data, out);
  }
}

void put_scalar(Type type, const Token& token, Buffer& out) {
  switch (token.kind) {
    case Kind::boolean:
      out.append(token.number != 0 ? "true" : "false");
      break;
    case Kind::natural:
      put_number(out, token.number);
      break;
    case Kind::negative:
      put_number(out, token.integer());
      break;
    case Kind::float32:
    case Kind::float64:
      put_real(type, token, out);
      break;
    case Kind::extension:
      put_extension(token, out);
      break;
    default:
      out.append(token.data);
  }
}

void put_json_string(std::string_view text, Buffer& out) {
  const auto needs_escape = [](unsigned char byte) {
    return byte < ' ' || byte == '"' || byte == '\\';
  };
  out.append("\"");
  for (const char* at = text.begin();;) {
    const char* const special = std::find_if(at, text.end(), needs_escape);
    out.append({at, special});
    if (special == text.end()) {
      break;
    }
    if (const std::size_t known = std::string_view("\"\\\n\r\t").find(*special);
        known != text.npos) {
      put(out, FMT_COMPILE("\\{}"), "\"\\nrt"[known]);
    } else {
      put(out, FMT_COMPILE("\\u{:04x}"), int{*special});
    }
    at = special + 1;
  }
  out.append("\"");
}

void put_json_binary(std::string_view bytes, Buffer& out) {
  out.append(R"({"$binary":{"base64":")");
  const int size = EVP_EncodeBlock(
      reinterpret_cast<unsigned char*>(out.room(2 * bytes.size() + kRoom)),
      reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
  out.advance(static_cast<std::size_t>(size));
  out.append(R"(","subType":"00"}})");
}

// The Extended JSON that says what a string stands for, where the field does not.
std::string_view wrapper_of(Type type, const Token& token) {
  if (token.is_float()) {
    return R"({"$numberDouble":)";
  }
  if (type != Type::any && type != Type::scalar && type != Type::number) {
    return {};
  }
  return read_decimal(token)    ? R"({"$numberDecimal":)"
         : is_uuid(token)       ? R"({"$uuid":)"
         : read_datetime(token) ? R"({"$date":)"
                                : "";
}

void take_json(Type type, std::string_view& bytes, Buffer& out, int depth);

void take_json_container(const Token& head, std::string_view& bytes, Buffer& out, int depth) {
  const bool map = head.kind == Kind::map;
  out.append(map ? "{" : "[");
  for (std::uint64_t index = 0; index < head.number; ++index) {
    out.append(index == 0 ? "" : ",");
    if (map) {
      const std::string_view packed = base::take_value(bytes);
      const Token key = base::first_token(packed);
      Buffer text;
      if (key.kind != Kind::string) {
        key.children() == 0 ? put_scalar(Type::any, key, text) : print_hex(packed, text);
      }
      put_json_string(key.kind == Kind::string ? key.data : text.view(), out);
      out.append(":");
    }
    take_json(Type::any, bytes, out, depth + 1);
  }
  out.append(map ? "}" : "]");
}

void take_json(Type type, std::string_view& bytes, Buffer& out, int depth) {
  const Token token = depth < kDeepestPrinted ? base::take_token(bytes)
                                              : (std::ignore = base::take_value(bytes), Token());
  if (token.kind == Kind::nil) {
    out.append("null");
  } else if (token.kind == Kind::array || token.kind == Kind::map) {
    take_json_container(token, bytes, out, depth);
  } else if (token.kind == Kind::string && type != Type::varbinary && is_utf8(token.data)) {
    put_json_string(token.data, out);
  } else if (token.kind == Kind::string || token.kind == Kind::binary) {
    put_json_binary(token.data, out);
  } else if (token.kind == Kind::extension || (token.is_float() && !std::isfinite(token.real()))) {
    const std::string_view wrapper = wrapper_of(type, token);
    out.append(wrapper);
    out.append("\"");
    const std::size_t start = out.size();
    put_scalar(type, token, out);
    // Only the hexadecimal of an unknown extension has a backslash.
    if (out.view().substr(start).starts_with('\\')) {
      out.data()[start] = '0';
    }
    out.append(wrapper.empty() ? "\"" : "\"}");
  } else {
    put_scalar(type, token, out);
  }
}

// The commonest values, for which no reading is needed to tell.
bool surely_reads_back(const Spec& spec, const Token& token, std::string_view text) {
  constexpr std::size_t kSureDoubleDigits = 15;
  constexpr std::size_t kSureDecimalDigits = 38;
  switch (token.kind) {
    case Kind::nil:
      return true;
    case Kind::boolean:
      return spec.type == Type::boolean;
    case Kind::natural:
    case Kind::negative:
      return spec.type == Type::unsigned_integer || spec.type == Type::integer ||
             spec.type == Type::number;
    case Kind::float64:
      return spec.type == Type::double_float ||
             (spec.type == Type::number && text.size() <= kSureDoubleDigits &&
              std::isnormal(token.real()));
    case Kind::string:
      return (spec.type == Type::string || spec.type == Type::varbinary) && is_utf8(token.data);
    case Kind::extension:
      return spec.type == Type::uuid ||
             (spec.type == Type::decimal && text.size() <= kSureDecimalDigits &&
              text.find_first_of("ex") == text.npos);
    default:
      return false;
  }
}

template <typename Encode>
bool reads_back(const Spec& spec, std::string_view value, std::string_view text, Encode encode) {
  if (surely_reads_back(spec, base::first_token(value), text)) {
    return true;
  }
  thread_local Buffer again;
  again.clear();
  return encode(spec, text, again).empty() &&
         same_value(value, again.view(),
                    spec.type == Type::varbinary ? Binaries::as_strings : Binaries::apart);
}

}  // namespace

void print_text(Type type, std::string_view value, Buffer& out) {
  const Token token = base::first_token(value);
  if (token.kind == Kind::array || token.kind == Kind::map) {
    print_json(type, value, out);
  } else {
    put_scalar(type, token, out);
  }
}

void print_json(Type type, std::string_view value, Buffer& out) { take_json(type, value, out, 0); }

void print_hex(std::string_view bytes, Buffer& out) {
  out.append("\\x");
  put_hex_digits(bytes, out);
}

bool text_reads_back(const Spec& spec, std::string_view value, std::string_view text) {
  // Arbitrary bytes would be read back, but the file would no longer be text.
  return (spec.type != Type::varbinary || is_utf8(text)) &&
         reads_back(spec, value, text, encode_alone);
}

bool json_reads_back(const Spec& spec, std::string_view value, std::string_view json) {
  return reads_back(spec, value, json, encode_json);
}

Spec default_spec(const schema::Field& field, schema::Version server) {
  Spec spec{.type = field.type, .scale = field.scale, .server = server};
  declare(spec, std::nullopt, "", DateStyle());
  return spec;
}

std::string shown(Type type, std::string_view value) {
  Buffer json;
  print_json(type, value, json);
  return base::printable(json.view().substr(0, kLongestShown)) +
         (json.size() > kLongestShown ? "..." : "");
}

}  // namespace ttbulk::value
