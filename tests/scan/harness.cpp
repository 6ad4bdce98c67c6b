#include "scan/harness.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <sstream>

namespace ttbulk::test {

std::vector<Route> read_routes() {
  return routes({Route::box_no_eval, Route::crud, Route::direct});
}

std::vector<Route> cluster_routes() { return routes({Route::crud, Route::direct}); }

Outcome ttbulk(const Scenario& scenario, const Strings& arguments, std::string_view input) {
  return run(ttbulk_command(scenario.dir, arguments), input);
}

Outcome verify(const Scenario& scenario, const Strings& flags) {
  return ttbulk(scenario, Strings{"verify", scenario.uri, scenario.input, scenario.space} + flags);
}

Outcome checksum(const Scenario& scenario, const Strings& flags) {
  return ttbulk(scenario, Strings{"checksum", scenario.uri, scenario.space} + flags);
}

Outcome export_to(const Scenario& scenario, const std::string& file, const Strings& flags) {
  return ttbulk(scenario, Strings{"export", scenario.uri, scenario.space, file} + flags);
}

std::string sum_of(const Scenario& scenario, const Strings& flags, Here here) {
  const Outcome outcome = checksum(scenario, flags);
  expect_exit(outcome, 0, {scenario.space + " "}, here);
  return lines_of(outcome.out).at(0).substr(scenario.space.size() + 1);
}

std::string exported(const Scenario& scenario, const Strings& flags, Here here) {
  const Outcome outcome = export_to(scenario, "-", flags);
  expect_exit(outcome, 0, {}, here);
  if (scenario.deployment.layout().kind == Kind::plain || outcome.out.empty()) {
    return outcome.out;
  }
  Strings lines = lines_of(outcome.out);
  std::ranges::sort(lines);
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

void expect_exit(const Outcome& outcome, int code, const Strings& says, Here here) {
  INFO(here.file_name() << ":" << here.line() << "\n"
                        << outcome.out.substr(0, 2000) << outcome.err);
  REQUIRE(outcome.exit_code == code);
  expect_within(outcome.out + outcome.err, says, here);
}

void expect_report(const Outcome& outcome, int code, const Strings& findings,
                   const std::string& counts, Here here) {
  expect_exit(outcome, code, {"VERIFY SUMMARY"}, here);
  const std::size_t summary = outcome.out.find("VERIFY SUMMARY");
  Strings lines = lines_of(outcome.out.substr(0, summary));
  std::erase(lines, "");
  expect_equal(lines, findings, here);

  std::istringstream words(outcome.out.substr(outcome.out.find('\n', summary)));
  Strings found;
  for (std::string label, count; words >> label >> count;) {
    if (count != "0") {
      found.push_back(fmt::format("{} {}", label, count));
    }
  }
  expect_equal(fmt::to_string(fmt::join(found, " ")), counts, here);
}

void load_rows(const Scenario& scenario, long count) {
  scenario.dir.write(scenario.input, "");
  std::string csv;
  for (long id = 1; id <= count; ++id) {
    fmt::format_to(std::back_inserter(csv), "{0},value {0}\n", id);
    if (csv.size() > 100'000 || id == count) {
      scenario.dir.append(scenario.input, csv);
      csv.clear();
    }
  }
  expect(scenario.run({"--no-success"}), {.imported = count});
}

Outcome export_while(const Scenario& scenario, const std::function<void()>& meanwhile) {
  const std::string path = scenario.dir.path("pipe");
  ::mkfifo(path.c_str(), 0600);
  base::File pipe(path, O_RDONLY | O_NONBLOCK);
  Process process(ttbulk_command(scenario.dir, {"export", scenario.uri, scenario.space, "pipe"}));
  wait_until("the export has begun", [&] {
    pollfd watch{pipe.descriptor(), POLLIN, 0};
    return ::poll(&watch, 1, 0) > 0 || !process.running();
  });
  meanwhile();
  ::fcntl(pipe.descriptor(), F_SETFL, 0);
  std::string bytes = pipe.read_all();
  Outcome outcome = process.wait();
  outcome.out = std::move(bytes);
  return outcome;
}

}  // namespace ttbulk::test
