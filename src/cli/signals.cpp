#include "cli/signals.hpp"

#include <unistd.h>

#include <csignal>

namespace ttbulk::cli {
namespace {

constexpr int kSignalExitBase = 128;

std::atomic<bool> interrupted = false;
std::atomic<int> caught = 0;

void on_signal(int number) {
  if (caught.exchange(number) != 0) {
    ::_exit(kSignalExitBase + number);
  }
  interrupted = true;
}

}  // namespace

const std::atomic<bool>& catch_signals() {
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return interrupted;
}

int signal_exit_code() { return kSignalExitBase + caught; }

}  // namespace ttbulk::cli
