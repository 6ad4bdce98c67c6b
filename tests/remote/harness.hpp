#pragma once

#include <fmt/core.h>

#include <string>

#include "expect.hpp"
#include "remote/web_server.hpp"
#include "support/s3_server.hpp"

namespace ttbulk::test {

// Lines "N,WORD N" for the default space, and the rows that they give.
[[nodiscard]] std::string numbered_csv(long first, long last, const std::string& word = "value");
[[nodiscard]] Strings numbered_rows(long last);

// A scenario whose runs see only the test's own proxy and AWS variables, and retry at once.
struct RemoteScenario : Scenario {
  explicit RemoteScenario(std::string url, Strings own_variables = {}, const SpaceSpec& spec = {});

  // ttbulk NAME URI ARGUMENTS
  [[nodiscard]] Command subcommand(const std::string& name, const Strings& arguments) const;
  [[nodiscard]] Command load_command(const Strings& flags = {}) const;
  Result load(const Strings& flags = {}) const;  // NOLINT(modernize-use-nodiscard)

  // Kills a load once rows have arrived; `resume_input` then goes on, and passes verify.
  void expect_resume_after_kill(long count, const std::string& resume_input);
  // The word "s3cret" is neither in the output nor in any file that the run left.
  void expect_no_secret(const Outcome& outcome) const;

  // Nobody listens there.
  Port nowhere;
  Strings variables;
};

// Each of `says` is somewhere in stdout or stderr.
void expect_ending(const Outcome& outcome, int exit, const Strings& says,
                   Here here = Here::current());

}  // namespace ttbulk::test
