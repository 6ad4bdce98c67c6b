// http:// and https:// inputs: names, logins, redirects and refusals.
#include "remote/harness.hpp"
#include "remote/tls_front.hpp"

namespace ttbulk::test {
namespace {

WebReply three_rows(const WebRequest& /*request*/) { return {numbered_csv(1, 3)}; }

WebReply redirect(const std::string& to) { return {.status = 302, .headers = {"Location: " + to}}; }

std::string with_login(const WebServer& server, const std::string& path) {
  return "http://ann:s3cret%2F@" + server.address() + path;
}

TEST_CASE("a URL loads, is killed, resumes under a new signature, and passes verify") {
  const WebServer server([](const WebRequest&) { return WebReply{numbered_csv(1, 30'000)}; });
  RemoteScenario scenario(with_login(server, "/a.csv?sig=s3cret1"));
  scenario.expect_resume_after_kill(30'000, with_login(server, "/a.csv?sig=s3cret2"));
  CHECK(scenario.progress("inputs") == fmt::format("[\"{}\"]", server.url("/a.csv")));
  CHECK(server.requests().back().line() == "GET /a.csv?sig=s3cret2");
  CHECK(server.requests().back().header("Authorization") == "Basic YW5uOnMzY3JldC8=");
}

TEST_CASE("the format comes from a URL's path, and gzip from the bytes") {
  const std::string packed = run({.arguments = {"gzip"}}, R"({"id":1,"v":"value 1"})").out;
  const WebServer server([&](const WebRequest&) {
    return WebReply{.body = packed, .headers = {"Content-Encoding: gzip"}};
  });
  const RemoteScenario scenario(server.url("/my r\u00e9sum\u00e9%2b.jsonl?name=a.csv#b.tsv"));
  expect(scenario.load(), {.imported = 1});
  expect_equal(scenario.rows(), numbered_rows(1));
  CHECK_THAT(server.requests().front().line(),
             Catch::Equals("GET /my%20r%C3%A9sum%C3%A9%2b.jsonl?name=a.csv"));
}

TEST_CASE("URLs that differ only in their queries are separate inputs") {
  const WebServer server([](const WebRequest& request) {
    return WebReply{request.line().ends_with('1') ? "1,value 1\n" : "2,value 2\nx,bad\n"};
  });
  const RemoteScenario scenario("");
  const Result result(run(scenario.subcommand(
      "import", {server.url("/rows?s3cret=1"), server.url("/rows?s3cret=2"),
                 server.url("/rows?s3cret=1"), scenario.space, "--json", "--on-error=skip"})));
  expect(result, {.exit = 3, .imported = 2, .errors = 1, .says = {"/rows#2:2", "more than once"}});
  expect_equal(scenario.rows(), numbered_rows(2));
  expect_equal(scenario.dir.read("error.csv"), "x,bad\n");
  scenario.expect_no_secret(result);
}

TEST_CASE("--limit does not wait for the rest of a download") {
  const WebServer server([](const WebRequest&) {
    return WebReply{.body = numbered_csv(1, 200'000), .cut_at = 3'000'000, .stalls = true};
  });
  const RemoteScenario scenario(server.url());
  expect(scenario.load({"--limit=5"}), {.imported = 5});
  expect_equal(scenario.rows(), numbered_rows(5));
}

TEST_CASE("a login and --http-header follow a redirect only within their own host and port") {
  const WebServer other(three_rows);
  const WebServer home([&](const WebRequest& request) {
    return request.number == 0   ? redirect("second")
           : request.number == 1 ? redirect("http://" + request.header("Host") + "/third")
                                 : redirect(other.url("/a b.csv?sig=s3cret"));
  });
  const RemoteScenario scenario(with_login(home, "/in/first.csv"));
  const Result result = scenario.load({"--http-header", "X-Token: s3cret", "--verbose"});
  expect(result, {.imported = 3});
  scenario.expect_no_secret(result);
  CHECK(home.requests().at(1).line() == "GET /in/second");
  for (const WebRequest& request : home.requests()) {
    CHECK(request.header("X-Token") == "s3cret");
    CHECK(request.header("Authorization") == "Basic YW5uOnMzY3JldC8=");
  }
  const WebRequest away = other.requests().at(0);
  CHECK(away.line() == "GET /a%20b.csv?sig=s3cret");
  CHECK_THAT(away.head, !Catch::Contains("X-Token") && !Catch::Contains("Authorization"));
}

TEST_CASE("an answer that is not the file is refused before any write") {
  const TempDir files;
  files.write("local.csv", "1,a\n");
  const std::vector<std::pair<WebReply, std::string>> cases{
      {{.body = "1,s3cret\n", .status = 404}, "HTTP 404"},
      {{.status = 403}, "check the URL's login or signature"},
      {{.body = "1,pending\n", .status = 202}, "HTTP 202"},
      {{.body = "1,part\n", .status = 206}, "a part of it that was not asked for"},
      {{.body = "1,part\n", .headers = {"Content-Range: bytes 0-6/70"}}, "a part of it"},
      {{.body = "\xef\xbb\xbf<!-- a,b -->", .headers = {"Content-Type: Text/HTML"}}, "a web page"},
      {{.status = 503}, "gave up after 4 tries"},
      {{.body = "\n<!DOCTYPE html>", .headers = {"Content-Type: text/html"}}, "it is a web page"},
      {{.body = "1,a\n", .headers = {"Content-Encoding: br"}}, "Content-Encoding is br"},
      {redirect("/again?s3cret"), "more than 10 times"},
      {redirect("file://" + files.path("local.csv")), "no http or https URL"},
  };
  for (const auto& each : cases) {
    const WebServer server([&](const WebRequest&) { return each.first; });
    const RemoteScenario scenario(with_login(server, "/a.csv?sig=s3cret"));
    const Result result = scenario.load();
    expect(result, {.exit = 1, .says = {"cannot read " + server.url("/a.csv"), each.second}});
    scenario.expect_no_secret(result);
    CHECK(scenario.count() == 0);
  }
}

TEST_CASE("a wrong URL or header fails at once, and shows no secret") {
  RemoteScenario scenario("");
  const std::string place = scenario.nowhere.address() + "/a.csv";
  const auto expect_refusal = [&](const std::string& url, const Strings& flags, int exit,
                                  const std::string& says) {
    scenario.input = url;
    const Result result = scenario.load(flags);
    expect_ending(result, exit, {says});
    CHECK_THAT(result.err, !Catch::Contains("retry"));
    scenario.expect_no_secret(result);
  };
  expect_refusal("http://ann:s3cret@" + place, {}, 1, "connect");
  expect_refusal("http://ann:s3cret/s3cret@" + place, {}, 2, "not a valid URL");
  expect_refusal("http://" + place, {"--http-header", "Bearer s3cret"}, 2, "NAME: VALUE");
  expect_refusal("http://" + place, {"--http-header", "A: s3cret\r\nB: c"}, 2, "NAME: VALUE");
  expect_refusal("s3://id:s3cret/s3cret@data/a.csv", {}, 2, "expected s3://BUCKET/KEY");
  expect_refusal("mysql://ann:s3cret@" + place, {}, 2, R"("mysql://" is not supported)");
  expect_refusal("jdbc:postgresql://" + place + "?password=s3cret", {}, 2, "is not supported");
  expect_refusal("dbname=shop password=s3cret", {}, 2, "connection string");
  scenario.variables = {"http_proxy=bad://ann:s3cret@" + scenario.nowhere.address()};
  expect_refusal("http://" + place, {}, 1, "cannot read");
}

TEST_CASE("the proxy variables are obeyed") {
  const WebServer proxy(three_rows);
  RemoteScenario scenario("", {"http_proxy=" + proxy.url("")});
  scenario.input = "http://" + scenario.nowhere.address() + "/a.csv";
  expect(scenario.load(), {.imported = 3});
  CHECK(proxy.requests().at(0).line() == "GET " + scenario.input);
  scenario.variables.emplace_back("no_proxy=127.0.0.1");
  expect(scenario.load(), {.exit = 1, .says = {"connect"}});
}

TEST_CASE("https checks the certificate, and is not left for http") {
  const WebServer plain(three_rows);
  const WebServer server([&](const WebRequest& request) {
    return request.line() == "GET /down.csv" ? redirect(plain.url()) : three_rows(request);
  });
  const TlsFront front(server.address());
  RemoteScenario scenario("https://" + front.address() + "/a.csv");
  expect(scenario.load(), {.exit = 1, .says = {"certificate", "CURL_CA_BUNDLE"}});
  CHECK(server.requests().empty());
  scenario.variables = {"CURL_CA_BUNDLE=" + loopback_certificate().file()};
  expect(scenario.load(), {.imported = 3});
  scenario.input = "https://" + front.address() + "/down.csv";
  expect(scenario.load(), {.exit = 1, .says = {"not encrypted"}});
  CHECK(plain.requests().empty());

  const Certificate other("DNS:other.test");
  const TlsFront misnamed(server.address(), {.certificate = &other});
  scenario.input = "https://" + misnamed.address() + "/a.csv";
  scenario.variables = {"SSL_CERT_FILE=" + other.file()};
  expect(scenario.load(), {.exit = 1, .says = {"subject name"}});
}

}  // namespace
}  // namespace ttbulk::test
