#include "expect.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ttbulk::test {
namespace {

// One assertion for each expectation, so that a failure is reported once.
void check(const std::string& complaints, Here here, const std::string& context = "") {
  INFO(here.file_name() << ':' << here.line() << '\n' << complaints << context);
  const bool as_expected = complaints.empty();
  CHECK(as_expected);
}

std::string compare(std::string_view name, long actual, long expected) {
  return expected == any || actual == expected
             ? ""
             : fmt::format("{} is {}, not {}\n", name, actual, expected);
}

std::string find_missing(const std::string& text, const Strings& parts) {
  std::string complaints;
  for (const std::string& part : parts) {
    if (!Catch::Contains(part, Catch::CaseSensitive::No).match(text)) {
      complaints += fmt::format("\"{}\" is missing\n", part);
    }
  }
  return complaints;
}

Strings as_text(const std::vector<long>& numbers) {
  Strings text;
  for (const long number : numbers) {
    text.push_back(std::to_string(number));
  }
  return text;
}

}  // namespace

void expect(const Result& result, const Expected& expected, Here here) {
  const Summary& summary = result.summary;
  const bool finished = expected.exit == 0 || expected.exit == 3;
  check(compare("the exit code", result.exit_code, expected.exit) +
            compare("imported", summary.imported, expected.imported) +
            compare("errors", summary.errors, expected.errors) +
            compare("skipped", summary.skipped, expected.skipped) +
            compare("ignored", summary.ignored, expected.ignored) +
            compare("pending", summary.pending, finished ? 0 : any) +
            find_missing(result.out + result.err, expected.says),
        here, Catch::Detail::stringify(result));
}

void expect_equal(const Strings& actual, const Strings& expected, Here here) {
  const auto [got, wanted] = std::ranges::mismatch(actual, expected);
  std::string complaint;
  if (got != actual.end() || wanted != expected.end()) {
    complaint = fmt::format(
        "item {} of {} is\n  {:.300}\nbut that of the {} expected is\n  {:.300}",
        got - actual.begin() + 1, actual.size(), got == actual.end() ? "(nothing)" : *got,
        expected.size(), wanted == expected.end() ? "(nothing)" : *wanted);
  }
  check(complaint, here);
}

void expect_equal(const std::string& actual, std::string_view expected, Here here) {
  // The marks make a missing final newline count as a difference.
  expect_equal(lines_of(actual + "$"), lines_of(std::string(expected) + "$"), here);
}

void expect_equal(const std::vector<long>& actual, const std::vector<long>& expected, Here here) {
  expect_equal(as_text(actual), as_text(expected), here);
}

void expect_within(std::string_view text, const Strings& parts, Here here) {
  check(find_missing(std::string(text), parts), here, std::string(text.substr(0, 4000)));
}

void expect_memory_below(const Outcome& outcome, std::size_t mebibytes, Here here) {
#ifdef TTBULK_SANITIZED
  constexpr bool measurable = false;
#else
  constexpr bool measurable = true;
#endif
  const std::size_t peak = outcome.peak_rss_kib >> 10U;
  check(measurable && peak >= mebibytes ? fmt::format("it took {} MiB", peak) : "", here);
}

void on_each(const std::vector<Route>& wanted, void (*body)(Route)) {
  for (const Route route : wanted) {
    DYNAMIC_SECTION("route " << route) { body(route); }
  }
}

}  // namespace ttbulk::test
