#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>
#include <vector>

#include "expect.hpp"

namespace ttbulk::test {

// One for each way to read: a plain instance with no EVAL, crud, and straight from the masters.
[[nodiscard]] std::vector<Route> read_routes();
[[nodiscard]] std::vector<Route> cluster_routes();

// Each runs ttbulk on the scenario's space, in its directory.
Outcome verify(const Scenario& scenario, const Strings& flags = {});
Outcome checksum(const Scenario& scenario, const Strings& flags = {});
Outcome export_to(const Scenario& scenario, const std::string& file, const Strings& flags = {});
Outcome ttbulk(const Scenario& scenario, const Strings& arguments, std::string_view input = "");

// "checksum count", of a run that must succeed.
[[nodiscard]] std::string sum_of(const Scenario& scenario, const Strings& flags = {},
                                 Here here = Here::current());
// What a successful export to stdout writes; on a cluster, with its lines sorted.
[[nodiscard]] std::string exported(const Scenario& scenario, const Strings& flags = {},
                                   Here here = Here::current());

// Each of `says` is somewhere in stdout or stderr.
void expect_exit(const Outcome& outcome, int code, const Strings& says = {},
                 Here here = Here::current());
// The lines that verify printed before its summary, and the counts that are not 0, as
// "equal: 2 missing: 1".
void expect_report(const Outcome& outcome, int code, const Strings& findings,
                   const std::string& counts, Here here = Here::current());

// Imports `count` rows "N,value N" into the default space.
void load_rows(const Scenario& scenario, long count);

// Exports into a pipe, and runs `meanwhile` while the export is held up near its start.
// The outcome's `out` is what came through.
Outcome export_while(const Scenario& scenario, const std::function<void()>& meanwhile);

}  // namespace ttbulk::test
