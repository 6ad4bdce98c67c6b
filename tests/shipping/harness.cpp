#include "shipping/harness.hpp"

#include <algorithm>
#include <filesystem>
#include <regex>

namespace ttbulk::test {

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

Strings matches(const std::string& text, const char* pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

std::string output_of(const Strings& command) {
  const Outcome outcome = run({.arguments = command});
  INFO(command.front() << ": " << outcome.out << outcome.err);
  REQUIRE(outcome.exit_code == 0);
  return outcome.out;
}

Strings command_names() {
  const std::string help = output_of({TTBULK_BINARY, "--help"});
  const std::size_t start = help.find("Commands:");
  return matches(help.substr(start, help.find("\n\n", start) - start), "\n  ([a-z]+)");
}

Strings flags_of(const std::string& command) {
  Strings flags;
  for (const std::string& names :
       matches(output_of({TTBULK_BINARY, command, "--help"}), "\n  (-[-a-z]+(, -[-a-z]+)*)")) {
    flags = flags + matches(names, "(--[-a-z]+)");
  }
  return flags;
}

bool has_program(const std::string& name) {
  const bool found = run({.arguments = {"sh", "-c", "command -v \"$0\"", name}}).exit_code == 0;
  if (!found) {
    report_skipped(name + " is not installed");
  }
  return found;
}

Playground::Playground()
    : server_({.arguments = {tarantool_binary(), kSource + "examples/server.lua", port_.address()},
               .directory = data_.path(),
               .environment = {"TMPDIR=" + data_.path()}}) {
  namespace fs = std::filesystem;
  fs::copy(kSource + "examples", dir.path("examples"), fs::copy_options::recursive);
  fs::copy(kSource + "examples/products.csv", dir.path());
  fs::create_directory(dir.path("build"));
  fs::create_symlink(TTBULK_BINARY, dir.path("build/ttbulk"));
  wait_until("the example is ready",
             [&] { return server_.out().starts_with("Ready") || !server_.running(); });
  INFO(server_.err());
  REQUIRE(server_.running());
}

std::string Playground::aimed(const std::string& text) const {
  return std::regex_replace(text, std::regex(R"(([-\w.]+:|\b)3301\b)"), port_.address());
}

Outcome Playground::shell(const std::string& script, const std::string& program) const {
  return run(
      {.arguments = {"env", "PATH=" + dir.path("build") + ":" + environment("PATH"),
                     "TT_CLI_USERNAME=demo", "TT_CLI_PASSWORD=demo", program, "-c", aimed(script)},
       .directory = dir.path()});
}

std::string Playground::eval(const std::string& lua) const {
  return output_of({tarantool_binary(), "-e",
                    "io.write(tostring((require('net.box').connect('demo:demo@" + port_.address() +
                        "'):eval(" + lua_string(lua) + ")))) os.exit()"});
}

}  // namespace ttbulk::test
