#include "database/postgres/values.hpp"

#include <fmt/core.h>
#include <openssl/evp.h>

namespace ttbulk::database::postgres {
namespace {

void append_bytes(std::string_view hex, base::Buffer& out) {
  const auto nibble = [](char digit) { return (digit & 0xf) + (digit > '9' ? 9 : 0); };
  char* byte = out.room(hex.size() / 2);
  // After the \x.
  for (std::size_t at = 2; at + 1 < hex.size(); at += 2) {
    *byte++ = static_cast<char>(nibble(hex[at]) * 16 + nibble(hex[at + 1]));
  }
  out.truncate(static_cast<std::size_t>(byte - out.data()));
}

void append_base64(std::string_view hex, base::Buffer& out) {
  base::Buffer bytes;
  append_bytes(hex, bytes);
  auto* digits = reinterpret_cast<unsigned char*>(out.room(2 * bytes.size() + 4));
  out.advance(static_cast<std::size_t>(EVP_EncodeBlock(
      digits, reinterpret_cast<unsigned char*>(bytes.data()), static_cast<int>(bytes.size()))));
}

void append_string(std::string_view text, base::Buffer& out) {
  out.append("\"");
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < ' ') {
      out.append(fmt::format("\\u{:04x}", static_cast<int>(c)));
    } else {
      out.append(c == '"' || c == '\\' ? "\\" : "");
      out.write(&c, 1);
    }
  }
  out.append("\"");
}

void append_wrapped(std::string_view opening, std::string_view text, base::Buffer& out) {
  out.append(opening);
  append_string(text, out);
  out.append("}");
}

// As JSON, in which Extended JSON keeps the types that JSON lacks.
std::string_view append_element(const Type& type, std::string_view text, base::Buffer& out) {
  switch (type.kind) {
    case Kind::boolean:
      out.append(text == "t" ? "true" : "false");
      break;
    case Kind::integer:
      out.append(text);
      break;
    case Kind::floating:
      append_wrapped(R"({"$numberDouble":)", text, out);
      break;
    case Kind::numeric:
      append_wrapped(R"({"$numberDecimal":)", text, out);
      break;
    case Kind::uuid:
      append_wrapped(R"({"$uuid":)", text, out);
      break;
    case Kind::moment:
      out.append(R"({"$date":")");
      append_moment(text, out);
      out.append(R"("})");
      break;
    case Kind::bytea:
      out.append(R"({"$binary":{"base64":")");
      append_base64(text, out);
      out.append(R"(","subType":"00"}})");
      break;
    case Kind::json:
      // No other JSON value starts with an n.
      if (text.find('n') == text.find_first_not_of(" \t\r\n")) {
        return "holds JSON's null, which would be stored as SQL's NULL; cast it to text[] in "
               "--query";
      }
      out.append(text);
      break;
    case Kind::array:
      return respell(type, text, out);
    default:
      append_string(text, out);
  }
  return {};
}

// Takes an element in quotes from the start of `text`.
std::string take_quoted(std::string_view& text) {
  std::string value;
  std::size_t at = 1;
  for (; at + 1 < text.size() && text[at] != '"'; ++at) {
    at += text[at] == '\\' ? 1U : 0U;
    value += text[at];
  }
  text.remove_prefix(std::min(at + 1, text.size()));
  return value;
}

std::string_view append_array(const Type& type, std::string_view text, base::Buffer& out) {
  if (text.starts_with('[')) {
    return "is an array that does not start at 1, which Tarantool cannot hold; shift it in "
           "--query, as in tags[:]";
  }
  const std::string ends{type.delimiter, '}'};
  std::string_view problem;
  while (!text.empty() && problem.empty()) {
    if (const char c = text.front(); c == '{' || c == '}' || c == type.delimiter) {
      out.append(c == '{' ? "[" : c == '}' ? "]" : ",");
      text.remove_prefix(1);
    } else if (c == '"') {
      problem = append_element(*type.element, take_quoted(text), out);
    } else {
      const std::string_view bare = text.substr(0, text.find_first_of(ends));
      text.remove_prefix(bare.size());
      if (bare == "NULL") {
        out.append("null");
      } else {
        problem = append_element(*type.element, bare, out);
      }
    }
  }
  return problem;
}

}  // namespace

std::string_view respell(const Type& type, std::string_view text, base::Buffer& out) {
  switch (type.kind) {
    case Kind::array:
      return append_array(type, text, out);
    case Kind::moment:
      append_moment(text, out);
      break;
    case Kind::bytea:
      append_bytes(text, out);
      break;
    default:
      out.append(text);
  }
  return {};
}

}  // namespace ttbulk::database::postgres
