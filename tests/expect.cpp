#include "expect.hpp"

#include <algorithm>

namespace ttbulk::test {
namespace {

void expect_counter(std::string_view name, long actual, long expected) {
  if (expected != any) {
    INFO("the counter " << name);
    CHECK(actual == expected);
  }
}

}  // namespace

void expect(const Result& result, const Expected& expected, Here here) {
  INFO(here.file << ':' << here.line << ": " << result);
  CHECK(result.exit_code == expected.exit);
  expect_counter("imported", result.summary.imported, expected.imported);
  expect_counter("errors", result.summary.errors, expected.errors);
  expect_counter("skipped", result.summary.skipped, expected.skipped);
  expect_counter("ignored", result.summary.ignored, expected.ignored);
  const bool finished = expected.exit == 0 || expected.exit == 3;
  expect_counter("pending", result.summary.pending, finished ? 0 : any);
  expect_within(result.out + result.err, expected.says, here);
}

void expect_equal(const Strings& actual, const Strings& expected, Here here) {
  INFO(here.file << ':' << here.line);
  CHECK(actual.size() == expected.size());
  const auto [got, wanted] =
      std::mismatch(actual.begin(), actual.end(), expected.begin(), expected.end());
  INFO("at index " << got - actual.begin());
  CHECK((got == actual.end() ? "(nothing)" : got->substr(0, 300)) ==
        (wanted == expected.end() ? "(nothing)" : wanted->substr(0, 300)));
  CHECK((got == actual.end()));
}

void expect_equal(const std::string& actual, std::string_view expected, Here here) {
  // The marks make a missing final newline count as a difference.
  expect_equal(lines_of(actual + "$"), lines_of(std::string(expected) + "$"), here);
}

void expect_equal(const std::vector<long>& actual, const std::vector<long>& expected, Here here) {
  INFO(here.file << ':' << here.line);
  CHECK(actual == expected);
}

void expect_within(std::string_view text, const Strings& parts, Here here) {
  INFO(here.file << ':' << here.line);
  for (const std::string& part : parts) {
    CHECK_THAT(std::string(text), Catch::Contains(part, Catch::CaseSensitive::No));
  }
}

void on_each(const std::vector<Route>& wanted, void (*body)(Route)) {
  for (const Route route : wanted) {
    DYNAMIC_SECTION("route " << route) { body(route); }
  }
}

}  // namespace ttbulk::test
