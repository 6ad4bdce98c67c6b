#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <thread>

namespace ttbulk::job {

// For readers that run with no event loop: a signal handler can set a flag, but cannot request a
// stop.
class StopOnSignal {
 public:
  explicit StopOnSignal(const std::atomic<bool>& interrupted)
      : watcher_([this, &interrupted](const std::stop_token& finished) {
          constexpr std::chrono::milliseconds kGlance{50};
          std::mutex mutex;
          std::condition_variable_any alarm;
          for (std::unique_lock lock(mutex); !interrupted && !finished.stop_requested();) {
            alarm.wait_for(lock, finished, kGlance, [] { return false; });
          }
          source_.request_stop();
        }) {}

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::jthread watcher_;
};

}  // namespace ttbulk::job
