#include "iproto/handshake.hpp"

#include <fmt/core.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <sstream>
#include <utility>

#include "ttbulk/base/text.hpp"

namespace ttbulk::iproto {
namespace {

constexpr std::string_view kProduct = "Tarantool ";
constexpr std::size_t kLineSize = 64;
constexpr int kEncodedSaltSize = 44;
constexpr int kAuthTypeKey = 0x5b;
constexpr std::string_view kPap = "pap-sha256";

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string sha1(std::string_view text) {
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(bytes_of(text), text.size(), digest.data());
  return {digest.begin(), digest.end()};
}

[[noreturn]] void refuse(std::string_view bytes, std::string_view peer) {
  throw RequestError(code::kMalformed, fmt::format("{} is not a Tarantool port: it greets with {}",
                                                   peer, base::quoted(bytes.substr(0, 40))));
}

std::string chap_proof(std::string_view greeting, std::string_view password) {
  std::array<unsigned char, kEncodedSaltSize> salt{};
  EVP_DecodeBlock(salt.data(), bytes_of(greeting.substr(kLineSize)), kEncodedSaltSize);
  std::string proof = sha1(password);
  const std::string mask =
      sha1(std::string(salt.begin(), salt.begin() + SHA_DIGEST_LENGTH) + sha1(proof));
  for (std::size_t index = 0; index < proof.size(); ++index) {
    proof[index] = static_cast<char>(proof[index] ^ mask[index]);
  }
  return pack_array("chap-sha1", proof);
}

bool prefers_pap(Connection& connection) {
  const Greeting& server = connection.greeting();
  return std::pair(server.major, server.minor) >= std::pair(2, 11) &&
         connection.ask(Request::identify()).body.root().at(kAuthTypeKey).text() == kPap;
}

}  // namespace

void check_greeting_start(std::string_view bytes, std::string_view peer) {
  if (!kProduct.starts_with(bytes.substr(0, kProduct.size()))) {
    refuse(bytes, peer);
  }
  if (bytes.contains("(Lua console)")) {
    throw RequestError(
        code::kMalformed,
        fmt::format(
            "{} is Tarantool's admin console; give its binary port, the one in box.cfg.listen",
            peer));
  }
}

Greeting parse_greeting(std::string_view bytes, std::string_view peer) {
  std::istringstream line(std::string(bytes.substr(kProduct.size(), kLineSize - kProduct.size())));
  Greeting greeting;
  char dot = 0;
  std::string rest_of_version;
  std::string protocol;
  line >> greeting.major >> dot >> greeting.minor >> rest_of_version >> protocol >>
      greeting.instance_uuid;
  if (protocol != "(Binary)") {
    refuse(bytes, peer);
  }
  return greeting;
}

void log_in(Connection& connection, std::string_view greeting, const Credentials& credentials) {
  const std::string password = credentials.password.value_or("");
  if (!credentials.user || (*credentials.user == "guest" && password.empty())) {
    return;
  }
  const bool sends_password =
      credentials.tls &&
      (credentials.auth_type.empty() ? prefers_pap(connection) : credentials.auth_type == kPap);
  const Answer answer = connection.ask(
      Request::login(*credentials.user,
                     sends_password ? pack_array(kPap, password) : chap_proof(greeting, password)));
  if (!answer.status.ok) {
    const bool needs_tls = !credentials.tls && prefers_pap(connection);
    throw RequestError(
        answer.status.code,
        fmt::format("cannot log in to {} as {}: {}{}", connection.name(),
                    base::quoted(*credentials.user), answer.status.message,
                    needs_tls ? "; the server uses pap-sha256, which needs ?transport=ssl" : ""));
  }
}

}  // namespace ttbulk::iproto
