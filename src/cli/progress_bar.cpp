#include "cli/progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <string>

#include "ttbulk/base/log.hpp"
#include "ttbulk/base/wrap.hpp"

namespace ttbulk::cli {
namespace {

constexpr std::chrono::milliseconds kRedrawInterval{100};
// An earlier estimate is mostly the time that starting took.
constexpr double kSecondsBeforeEstimate = 1;
constexpr std::size_t kBarWidth = 14;

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

ProgressBar::ProgressBar(bool wanted)
    : shown_(wanted && ::isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb"),
      coloured_(environment("NO_COLOR").empty()) {}

ProgressBar::~ProgressBar() { base::show_status(""); }

void ProgressBar::update(const ledger::Counters& counters, double fraction) {
  if (!shown_) {
    return;
  }
  const auto now = Clock::now();
  // A job may pass over its input more than once.
  const bool went_back = counters.read() < rows_;
  rows_ = counters.read();
  if (start_ == Clock::time_point() || went_back) {
    start_ = drawn_ = now;
    start_fraction_ = fraction;
  }
  if (now - drawn_ < kRedrawInterval) {
    return;
  }
  drawn_ = now;
  const double seconds = std::chrono::duration<double>(now - start_).count();
  std::string line;
  std::size_t filled = 0;
  if (fraction >= 0) {
    filled = static_cast<std::size_t>(std::min(fraction, 1.0) * kBarWidth);
    line = fmt::format("[{:-<{}}] {:3.0f}%  ", std::string(filled, '#'), kBarWidth,
                       std::floor(fraction * 100));
  }
  // The passes that design a space or check an input store nothing.
  const bool checking = counters.imported == 0 && counters.pending != 0;
  line += fmt::format("{} {}, {} rejected  {:.0f} rows/s",
                      checking ? counters.pending : counters.imported, checking ? "checked" : "ok",
                      counters.errors,
                      static_cast<double>(counters.read() - counters.ignored) / seconds);
  if (fraction > start_fraction_ && seconds >= kSecondsBeforeEstimate) {
    const auto left = static_cast<long>(seconds * (1 - fraction) / (fraction - start_fraction_));
    line += fmt::format("  {}:{:02} left", left / 60, left % 60);
  }
  // A line that wraps could not be erased.
  line.resize(std::min(line.size(), base::terminal_columns(STDERR_FILENO) - 1));
  if (coloured_ && filled != 0 && line.size() > filled) {
    line.insert(1 + filled, "\x1b[0m").insert(1, "\x1b[32m");
  }
  base::show_status(line);
}

}  // namespace ttbulk::cli
