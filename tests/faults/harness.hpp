#pragma once

#include <memory>
#include <string>

#include "expect.hpp"
#include "support/dataset.hpp"

namespace ttbulk::test {

// TTBULK_SEED, by default 1.
[[nodiscard]] unsigned seed();

// Like shared_deployment(), behind a proxy that is not armed.
[[nodiscard]] Deployment& proxied_deployment(Route route);

// Runs the rest of a test case once for each engine.
[[nodiscard]] std::string each_engine();

// Kills the server and takes away what it wrote after its last snapshot.
void lose_recent_writes(Server& server);

// An import of a seeded file with bad rows and repeated keys, for a fault to strike.
struct Trial : Scenario {
  struct Plan {
    std::string engine = "memtx";
    bool replace = false;
    long rows = 6000;
    unsigned variant = 0;  // Gives another file for the same seed.
  };
  Trial(Deployment& servers, Route way, const Plan& plan);

  // The same command every time, as a user or cron would run it; `more` flags are added.
  [[nodiscard]] Command job(const Strings& more = {}) const;
  [[nodiscard]] Result run_job(const Strings& more = {}) const;
  // Starts job(), and returns once `fault` has struck it, about a third of the way in.
  [[nodiscard]] std::unique_ptr<Process> start_until(Fault fault, const Strings& more = {}) const;

  // `last` ended the job, and the result is that of one clean run.
  void expect_complete(const Result& last, const Strings& says = {},
                       Here here = Here::current()) const;
  // The same for a job that needed only this one run.
  void expect_undisturbed(const Result& only, const Strings& says = {},
                          Here here = Here::current()) const;

  Dataset data;
  Strings flags;
};

// Starts `command`, and returns once `fault` has struck it after `bytes` of requests.
[[nodiscard]] std::unique_ptr<Process> start_until(Fault fault, std::size_t bytes,
                                                   Deployment& servers, const Command& command);

}  // namespace ttbulk::test
