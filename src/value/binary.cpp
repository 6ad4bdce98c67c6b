#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <algorithm>

#include "ttbulk/value/cursor.hpp"
#include "value/encoders.hpp"
#include "value/scanner.hpp"

namespace ttbulk::value {
namespace {

constexpr std::size_t kUuidBytes = 16;

// Kept from value to value, to spare an allocation for each.
std::string& scratch() {
  thread_local std::string bytes;
  bytes.clear();
  return bytes;
}

bool append_hex(std::string_view text, std::string& bytes) {
  for (; text.size() >= 2; text.remove_prefix(2)) {
    const int high = OPENSSL_hexchar2int(static_cast<unsigned char>(text[0]));
    const int low = OPENSSL_hexchar2int(static_cast<unsigned char>(text[1]));
    if (high < 0 || low < 0) {
      return false;
    }
    bytes += static_cast<char>(high * 16 + low);
  }
  return text.empty();
}

// Either alphabet, wrapped or not, padded or not. OpenSSL takes only one of these spellings.
bool decode_base64(std::string_view text, std::string& bytes) {
  thread_local std::string plain;
  plain.clear();
  for (const char c : text.substr(0, text.find_last_not_of("=\r\n") + 1)) {
    if (c != '\r' && c != '\n') {
      plain += c == '-' ? '+' : c == '_' ? '/' : c;
    }
  }
  if (plain.size() % 4 == 1 || plain.find_first_of("= \t") != plain.npos) {
    return false;
  }
  const std::size_t size = plain.size() * 3 / 4;
  plain.resize((plain.size() + 3) / 4 * 4, '=');
  bytes.resize(plain.size());
  const int decoded = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                      reinterpret_cast<const unsigned char*>(plain.data()),
                                      static_cast<int>(plain.size()));
  bytes.resize(size);
  return decoded >= static_cast<int>(size);
}

Problem pack_uuid(std::string_view bytes, schema::Version server, base::Buffer& out) {
  if (bytes.size() != kUuidBytes) {
    return "expected a UUID such as f6423bdf-b49e-4913-b361-0740c9702e4b";
  }
  if (server < schema::Version{2, 11} && static_cast<unsigned char>(bytes[8]) >= 0xe0) {
    return "this server cannot read a UUID whose fourth group starts with e or f";
  }
  pack_extension(out, Extension::uuid, bytes);
  return {};
}

}  // namespace

Problem encode_binary(Spec::Binary encoding, std::string_view text, base::Buffer& out) {
  std::string& bytes = scratch();
  if (encoding == Spec::Binary::hex) {
    if (text.starts_with("\\x") || text.starts_with("0x")) {
      text.remove_prefix(2);
    }
    if (!append_hex(text, bytes)) {
      return "expected pairs of hexadecimal digits";
    }
  } else if (encoding == Spec::Binary::base64 && !decode_base64(text, bytes)) {
    return "expected base64";
  }
  const std::string_view body = encoding == Spec::Binary::raw ? text : bytes;
  base::Packer(out).pack_bin(static_cast<std::uint32_t>(body.size()));
  out.append(body);
  return {};
}

Problem encode_uuid(std::string_view text, schema::Version server, base::Buffer& out) {
  if (text.starts_with('{') && text.ends_with('}')) {
    text = text.substr(1, text.size() - 2);
  } else if (text.starts_with("urn:uuid:")) {
    text.remove_prefix(9);
  }
  std::string& bytes = scratch();
  const bool dashed = text.size() == 2 * kUuidBytes + 4;
  bool valid = true;
  for (const std::size_t group : {8U, 4U, 4U, 4U}) {
    valid = valid && text.size() > group && (!dashed || text[group] == '-') &&
            append_hex(text.substr(0, group), bytes);
    text.remove_prefix(valid ? group + (dashed ? 1 : 0) : 0);
  }
  return pack_uuid(valid && append_hex(text, bytes) ? bytes : std::string_view(), server, out);
}

Problem encode_uuid_base64(std::string_view text, schema::Version server, base::Buffer& out) {
  std::string& bytes = scratch();
  return pack_uuid(decode_base64(text, bytes) ? bytes : std::string_view(), server, out);
}

}  // namespace ttbulk::value
