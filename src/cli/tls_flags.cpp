#include "cli/tls_flags.hpp"

#include "cli/flags.hpp"

namespace ttbulk::cli {

void add_tls_flags(CLI::App& command, iproto::Tls& tls) {
  Section section(command, "TLS");
  const auto add = [&](const std::string& name, const std::string& kind, std::string& target,
                       const std::string& help) {
    section.text(name, kind, help, [name, &target](const std::string& value) {
      // An unset shell variable must not turn TLS off.
      if (value.empty()) {
        throw base::UsageError(name + " is empty");
      }
      target = value;
    });
  };
  add("--sslcafile", "FILE", tls.ca_file, "Trust this authority, not the system's");
  add("--sslcertfile", "FILE", tls.cert_file, "The client's certificate");
  add("--sslkeyfile", "FILE", tls.key_file, "Its private key");
  add("--sslciphers", "A:B", tls.ciphers, "Cipher suites for TLS 1.2");
  add("--sslservername", "NAME", tls.server_name, "The name in the server's certificate");
}

}  // namespace ttbulk::cli
