// Downloads that break, and objects that change.
#include <csignal>

#include "remote/harness.hpp"

namespace ttbulk::test {
namespace {

using Framing = WebReply::Framing;

constexpr long kRows = 5000;
// In the middle of a value, where what came so far would pass for a row.
constexpr std::size_t kCut = 30'006;

const Strings kOldDate{"Last-Modified: Mon, 01 Jan 2024 10:00:00 GMT",
                       "Date: Mon, 01 Jan 2024 11:00:00 GMT"};
const Strings kFreshDate{"Last-Modified: Mon, 01 Jan 2024 10:00:00 GMT",
                         "Date: Mon, 01 Jan 2024 10:00:00 GMT"};

void expect_only_whole_rows(const Scenario& scenario) {
  expect_equal(scenario.rows(), numbered_rows(scenario.count()));
}

TEST_CASE("a broken download goes on by range only under a strong validator") {
  for (const auto& each : std::vector<std::pair<Strings, bool>>{{{"ETag: \"1\""}, true},
                                                                {kOldDate, true},
                                                                {{"ETag: W/\"1\""}, false},
                                                                {kFreshDate, false},
                                                                {{}, false}}) {
    const WebServer server([&](const WebRequest& request) {
      WebReply reply = in_range(request, {.body = numbered_csv(1, kRows), .headers = each.first});
      reply.status = request.number == 1 ? 503 : reply.status;
      reply.cut_at = request.number == 0 ? std::optional(kCut) : std::nullopt;
      return reply;
    });
    const RemoteScenario scenario(server.url());
    expect(scenario.load(), {.imported = kRows, .says = {"retry 2 of 3"}});
    expect_equal(scenario.rows(), numbered_rows(kRows));
    CHECK(server.requests().at(2).header("Range") ==
          (each.second ? fmt::format("bytes={}-", kCut) : ""));
  }
}

TEST_CASE("breaks are not counted against a download that makes headway") {
  const WebServer server([](const WebRequest& request) {
    return in_range(request,
                    {.body = numbered_csv(1, kRows), .headers = {"ETag: \"1\""}, .cut_at = 7001});
  });
  const RemoteScenario scenario(server.url());
  expect(scenario.load(), {.imported = kRows});
  expect_equal(scenario.rows(), numbered_rows(kRows));
}

TEST_CASE("a cut is noticed however the body ends, and a server may ignore Range") {
  const Framing framing = GENERATE(Framing::length, Framing::chunks, Framing::none);
  const WebServer server([&](const WebRequest& request) {
    return WebReply{.body = numbered_csv(1, kRows),
                    .headers = {"ETag: \"1\""},
                    .framing = framing,
                    .cut_at = request.number == 0 ? std::optional(kCut) : std::nullopt};
  });
  const RemoteScenario scenario(server.url());
  expect(scenario.load(), {.imported = kRows});
  expect_equal(scenario.rows(), numbered_rows(kRows));
}

TEST_CASE("a download that breaks for good stores no part of a row") {
  const WebServer server(
      [](const WebRequest&) { return WebReply{.body = numbered_csv(1, kRows), .cut_at = kCut}; });
  const RemoteScenario scenario(server.url("/a.csv?sig=s3cret"));
  const Result result = scenario.load({"--http-header", "X-Token: s3cret"});
  expect(result, {.exit = 1, .imported = any, .says = {"gave up after 4 tries", "to resume"}});
  scenario.expect_no_secret(result);
  expect_only_whole_rows(scenario);
}

TEST_CASE("an object that changed during a break is fatal") {
  const bool has_tag = GENERATE(true, false);
  const long new_rows = GENERATE(true, false) ? kRows : 10;
  const WebServer server([&](const WebRequest& request) {
    const Strings tag = has_tag ? Strings{fmt::format("ETag: \"{}\"", request.number)} : Strings();
    return request.number == 0
               ? WebReply{.body = numbered_csv(1, kRows), .headers = tag, .cut_at = kCut}
               : in_range(request, {.body = numbered_csv(1, new_rows, "other"), .headers = tag});
  });
  const RemoteScenario scenario(server.url());
  expect(scenario.load(),
         {.exit = 1, .imported = any, .says = {"it changed while it was being read"}});
  expect_only_whole_rows(scenario);
}

TEST_CASE("a silent server is asked again after --timeout") {
  const WebServer server([](const WebRequest& request) {
    const bool first = request.number == 0;
    return in_range(request, {.body = numbered_csv(1, kRows),
                              .headers = {"ETag: \"1\""},
                              .cut_at = first ? std::optional(kCut) : std::nullopt,
                              .stalls = first});
  });
  const RemoteScenario scenario(server.url());
  expect(scenario.load({"--timeout=1"}), {.imported = kRows, .says = {"nothing came in 1 s"}});
  expect_equal(scenario.rows(), numbered_rows(kRows));
}

TEST_CASE("a signal ends the wait for bytes, for a listing, and for a retry") {
  const std::string wait = GENERATE("bytes", "listing", "retry");
  const WebServer server([&](const WebRequest&) {
    return WebReply{
        .body = "1,a\n", .status = wait == "retry" ? 503 : 200, .cut_at = 1, .stalls = true};
  });
  const RemoteScenario scenario(wait == "listing" ? "s3://data/folder/" : server.url(),
                                {"AWS_ENDPOINT_URL=" + server.url("")});
  Process process(scenario.load_command(
      {"--timeout=1000", "--retry-interval=1000", "--retry-max-interval=1000"}));
  wait_until("the request arrives",
             [&] { return !server.requests().empty() || !process.running(); });
  process.signal(SIGTERM);
  expect_ending(process.wait(), 128 + SIGTERM, {"interrupted"});
  CHECK(scenario.count() == 0);
}

}  // namespace
}  // namespace ttbulk::test
