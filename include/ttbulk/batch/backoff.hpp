#pragma once

#include "ttbulk/batch/options.hpp"
#include "ttbulk/target/target.hpp"

namespace ttbulk::batch {

// Counts failures in a row, and waits longer after each.
class Backoff {
 public:
  Backoff(iproto::Loop& loop, RetryPolicy policy) : loop_(loop), policy_(policy) {}

  // Says why, and waits. Throws base::Error once the retries are used up.
  void wait(const std::string& cause);
  void reset() { failures_ = 0; }

 private:
  iproto::Loop& loop_;
  RetryPolicy policy_;
  unsigned failures_ = 0;
};

}  // namespace ttbulk::batch
