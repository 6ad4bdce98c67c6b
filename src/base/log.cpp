#include "ttbulk/base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <cstdio>
#include <mutex>
#include <string>

#include "ttbulk/base/text.hpp"
#include "ttbulk/base/wrap.hpp"

namespace ttbulk::base {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";

struct Console {
  Console() { logger.set_pattern("%n: %v"); }

  std::mutex mutex;
  spdlog::logger logger{"ttbulk", std::make_shared<spdlog::sinks::stderr_sink_st>()};
  std::string status;
};

Console& console() {
  static Console instance;
  return instance;
}

void say(spdlog::level::level_enum level, std::string_view message) {
  Console& out = console();
  const std::scoped_lock lock(out.mutex);
  if (!out.status.empty()) {
    std::fputs(kEraseLine, stderr);
  }
  const std::size_t indent = out.logger.name().size() + 2;
  out.logger.log(level, spdlog::string_view_t(
                            wrapped(printable(message), indent, terminal_columns(STDERR_FILENO))));
  std::fputs(out.status.c_str(), stderr);
}

}  // namespace

void set_verbosity(Verbosity verbosity) {
  console().logger.set_level(verbosity == Verbosity::quiet     ? spdlog::level::err
                             : verbosity == Verbosity::verbose ? spdlog::level::debug
                                                               : spdlog::level::info);
}

void detail(std::string_view message) { say(spdlog::level::debug, message); }
void notice(std::string_view message) { say(spdlog::level::info, message); }
void alert(std::string_view message) { say(spdlog::level::err, message); }

void show_status(std::string_view line) {
  Console& out = console();
  const std::scoped_lock lock(out.mutex);
  if (line != out.status) {
    out.status = line;
    std::fputs((kEraseLine + out.status).c_str(), stderr);
  }
}

}  // namespace ttbulk::base
