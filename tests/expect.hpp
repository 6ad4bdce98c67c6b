#pragma once

// Assertions for the end-to-end tests.

#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "catch.hpp"
#include "support/scenario.hpp"

namespace ttbulk::test {

// Where an expectation is written, for its failure message.
using Here = std::source_location;

// A counter that the case leaves open.
inline constexpr long any = -1;

struct Expected {
  int exit = 0;
  long imported = 0;
  long errors = 0;
  long skipped = 0;
  long ignored = 0;
  Strings says;  // Each is somewhere in stdout or stderr, in any letter case.
};

// Also checks that no row is left pending, unless the run was stopped.
void expect(const Result& result, const Expected& expected, Here here = Here::current());
// Shows the first difference only, so suits long lists.
void expect_equal(const Strings& actual, const Strings& expected, Here here = Here::current());
void expect_equal(const std::string& actual, std::string_view expected,
                  Here here = Here::current());
void expect_equal(const std::vector<long>& actual, const std::vector<long>& expected,
                  Here here = Here::current());
void expect_within(std::string_view text, const Strings& parts, Here here = Here::current());
// Skipped under a sanitizer, which takes memory of its own.
void expect_memory_below(const Outcome& outcome, std::size_t mebibytes,
                         Here here = Here::current());

// Runs `body` in a section of its own for each route.
void on_each(const std::vector<Route>& wanted, void (*body)(Route));

}  // namespace ttbulk::test

// A test case whose body runs once for each of `routes`, with the current one in `route`.
#define ROUTE_CASE(name, routes) ROUTE_CASE_NAMED(name, routes, INTERNAL_CATCH_UNIQUE_NAME(body))
#define ROUTE_CASE_NAMED(name, routes, body) \
  void body(Route route);                    \
  TEST_CASE(name) { on_each(routes, body); } \
  void body(Route route)
