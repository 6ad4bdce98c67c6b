#include "support/server.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <csignal>
#include <stdexcept>

namespace ttbulk::test {
namespace {

constexpr std::string_view side_channel = "eval.sock";

}  // namespace

std::string tarantool_binary() { return environment("TARANTOOL", "tarantool"); }

void Server::set_boot(std::string_view lua) const { directory_.write("boot.lua", lua); }

void Server::start() {
  directory_.remove(side_channel);
  Process& process = process_.emplace(
      Command{.arguments = {tarantool_binary(), TTBULK_SOURCE_DIR "/tests/support/lua/main.lua"},
              .directory = directory_.path()});
  wait_until("Tarantool has started", [&] {
    if (!process.running()) {
      throw std::runtime_error("Tarantool did not start:\n" + process.err());
    }
    return connect_to_path(directory_.path(side_channel)).has_value();
  });
}

void Server::stop() {
  if (process_) {
    process_->signal(SIGTERM);
    process_->wait();
  }
  kill();
}

void Server::restart() {
  kill();
  start();
}

void Server::reconfigure() const { eval("dofile('boot.lua')"); }

std::string Server::eval(std::string_view lua) const {
  std::string reply;
  if (auto socket = connect_to_path(directory_.path(side_channel))) {
    socket->write(lua);
    ::shutdown(socket->descriptor(), SHUT_WR);
    reply = socket->read_all();
  }
  if (reply.empty()) {
    throw std::runtime_error("Tarantool is gone:\n" + (process_ ? process_->err() : ""));
  }
  if (reply[0] != '+') {
    throw std::runtime_error(fmt::format("{}\nin Lua: {}", reply.substr(1), lua));
  }
  return reply.substr(1);
}

long Server::number(std::string_view lua) const { return std::stol(eval(lua)); }

bool Server::version_at_least(int major, int minor) const {
  return number("local a, b = _TARANTOOL:match('(%d+)%.(%d+)') return a * 100 + b") >=
         major * 100 + minor;
}

}  // namespace ttbulk::test
