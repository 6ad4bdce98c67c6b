#include "remote/harness.hpp"

#include <csignal>
#include <filesystem>

namespace ttbulk::test {

std::string numbered_csv(long first, long last, const std::string& word) {
  std::string csv;
  for (long line = first; line <= last; ++line) {
    csv += fmt::format("{0},{1} {0}\n", line, word);
  }
  return csv;
}

Strings numbered_rows(long last) {
  Strings rows;
  for (long line = 1; line <= last; ++line) {
    rows.push_back(fmt::format("[{0},\"value {0}\"]", line));
  }
  return rows;
}

RemoteScenario::RemoteScenario(std::string url, Strings own_variables, const SpaceSpec& spec)
    : Scenario(Route::box, spec), variables(std::move(own_variables)) {
  input = std::move(url);
}

Command RemoteScenario::subcommand(const std::string& name, const Strings& arguments) const {
  Command made = ttbulk_command(dir, Strings{name, uri} + arguments);
  made.environment = variables + remote_environment("http://" + nowhere.address());
  return made;
}

Command RemoteScenario::load_command(const Strings& flags) const {
  return subcommand(
      "import",
      Strings{input, space, "--json", "--retry-interval=0.001", "--retry-limit=3"} + flags);
}

Result RemoteScenario::load(const Strings& flags) const {
  return Result(test::run(load_command(flags)));
}

void RemoteScenario::expect_resume_after_kill(long count, const std::string& resume_input) {
  Process first(load_command({"--progress", "--rate-limit=1000", "--batch-size=50"}));
  wait_until("rows are settled", [&] { return this->count() > 100 || !first.running(); });
  const Outcome killed = first.kill();
  REQUIRE(killed.signal == SIGKILL);
  expect_no_secret(killed);
  input = resume_input;
  const Result resumed = load({"--progress", "--verbose"});
  expect(resumed, {.imported = any, .ignored = any});
  expect_no_secret(resumed);
  expect_equal(rows(), numbered_rows(count));
  expect(load({"--progress"}), {.ignored = count});
  expect_ending(test::run(subcommand("verify", {input, space})), 0, {"equal"});
}

void RemoteScenario::expect_no_secret(const Outcome& outcome) const {
  CHECK_THAT(outcome.out + outcome.err, !Catch::Contains("s3cret"));
  for (const auto& entry : std::filesystem::directory_iterator(dir.path())) {
    CAPTURE(entry.path().string());
    CHECK(!read_file(entry.path()).contains("s3cret"));
  }
}

void expect_ending(const Outcome& outcome, int exit, const Strings& says, Here here) {
  INFO(here.file_name() << ":" << here.line() << "\n" << outcome.out << outcome.err);
  CHECK(outcome.exit_code == exit);
  expect_within(outcome.out + outcome.err, says, here);
}

}  // namespace ttbulk::test
