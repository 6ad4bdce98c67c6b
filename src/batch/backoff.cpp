#include "ttbulk/batch/backoff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "ttbulk/base/log.hpp"

namespace ttbulk::batch {

void Backoff::wait(const std::string& cause) {
  if (failures_ >= policy_.limit) {
    throw base::Error(policy_.limit == 0
                          ? cause
                          : fmt::format("{}; gave up at --retry-limit {}", cause, policy_.limit));
  }
  const double seconds = std::min(std::ldexp(policy_.interval.count(), static_cast<int>(failures_)),
                                  policy_.max_interval.count());
  ++failures_;
  base::notice(
      fmt::format("{}; retry {} of {} in {:g} s", cause, failures_, policy_.limit, seconds));
  loop_.sleep(iproto::Seconds(seconds));
}

}  // namespace ttbulk::batch
