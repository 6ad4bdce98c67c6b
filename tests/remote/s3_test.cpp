// s3:// inputs and outputs, on a real minio.
#include <csignal>

#include "remote/harness.hpp"

namespace ttbulk::test {
namespace {

const S3Server& minio() {
  static const S3Server server;
  return server;
}

std::string element(const std::string& xml, const std::string& name) {
  const std::string rest = xml.substr(xml.find("<" + name + ">") + name.size() + 2);
  return rest.substr(0, rest.find('<'));
}

bool has_open_uploads() { return minio().request("/data?uploads=").contains("<Upload>"); }

// Enough for three parts.
void fill_with_wide_rows(const Scenario& scenario) {
  scenario.on_masters("for id = 1, 2000 do space:insert{id, ('%05d'):format(id):rep(2000)} end");
}

#define S3_CASE(name) S3_CASE_NAMED(name, INTERNAL_CATCH_UNIQUE_NAME(body))
#define S3_CASE_NAMED(name, body) \
  void body();                    \
  TEST_CASE(name) {               \
    if (have_s3()) {              \
      body();                     \
    }                             \
  }                               \
  void body()

S3_CASE("an S3 object loads, is killed, resumes and passes verify") {
  const std::string url = minio().put("big.csv", numbered_csv(1, 30'000));
  RemoteScenario(url, minio().environment()).expect_resume_after_kill(30'000, url);
}

S3_CASE("--create designs a space from an S3 folder") {
  minio().put("parts/1.csv", "id,v\n" + numbered_csv(1, 2));
  minio().put("parts/2.csv", "id,v\n" + numbered_csv(3, 5));
  RemoteScenario scenario("s3://data/parts/", minio().environment());
  scenario.space += "_created";
  expect(scenario.load({"--create"}), {.imported = 5});
  expect_equal(scenario.rows(), numbered_rows(5));
}

S3_CASE("any key can be read, listed and written") {
  for (const std::string name :
       {"a b+c.csv", "r\u00e9sum\u00e9 \u6570.csv", "q?x=1&y#z%20%.csv", "k=v,;:@$'<\"(*)~!.csv"}) {
    const std::string key = fmt::format("keys/{0}/{0}", name);
    RemoteScenario scenario(minio().put(key, numbered_csv(1, 3)), minio().environment());
    expect(scenario.load({"--limit=2"}), {.imported = 2});
    expect_ending(run(scenario.subcommand("export", {scenario.space, scenario.input})), 0,
                  {"exported 2 rows"});
    expect_equal(minio().get(key), numbered_csv(1, 2));
    scenario.input = "s3://data/keys/" + name;
    expect(scenario.load({"--on-exist=skip"}), {.skipped = 2});
  }
}

S3_CASE("a folder is its data files at any depth, and a glob its matches") {
  minio().put("job/a.csv", numbered_csv(1, 2));
  minio().put("job/_day=2/b.csv.gz", run({.arguments = {"gzip"}}, numbered_csv(3, 4)).out);
  minio().put("job/empty.csv", "");
  for (const char* key :
       {"job/_SUCCESS", "job/_temporary/c.csv", "job/.d.csv", "job/README", "job2/e.csv"}) {
    minio().put(key, "9,stray\n");
  }
  for (const char* url : {"s3://data/job", "s3://data/job/"}) {
    const RemoteScenario scenario(url, minio().environment());
    expect(scenario.load(), {.imported = 4, .says = {"leaving out 1 file"}});
    expect_equal(scenario.rows(), numbered_rows(4));
  }
  RemoteScenario scenario("s3://data/job/*.csv", minio().environment());
  expect(scenario.load(), {.imported = 2});
  scenario.input = "s3://data/job/a";
  expect(scenario.load(), {.exit = 1, .says = {"no object has that key"}});
  scenario.input = "s3://absent/a.csv";
  expect(scenario.load(), {.exit = 1, .says = {"NoSuchBucket"}});
}

S3_CASE("a folder of more than one page is read whole") {
  RemoteScenario scenario("s3://data/many/", minio().environment());
  Strings uploads{"--parallel", "--parallel-max", "8"};
  for (long id = 1; id <= 1003; ++id) {
    const std::string name = fmt::format("{}.csv", id);
    scenario.dir.write(name, numbered_csv(id, id));
  }
  minio().request("/data/many/",
                  uploads + Strings{"--upload-file", scenario.dir.path("[1-1003].csv")});
  expect(scenario.load(), {.imported = 1003});
  expect_equal(scenario.rows(), numbered_rows(1003));
}

S3_CASE("keys come from variables or a profile, with a token, in any region, or not at all") {
  RemoteScenario scenario(minio().put("private.csv", "1,a\n"));
  const Strings endpoint{"AWS_ENDPOINT_URL=" + minio().endpoint()};
  const auto expect_with = [&](const Strings& variables, const Expected& expected) {
    scenario.variables = variables + endpoint;
    const Result result = scenario.load({"--on-exist=replace", "--verbose"});
    expect(result, expected);
    scenario.expect_no_secret(result);
  };
  expect_with({}, {.exit = 1, .says = {"AccessDenied", "no keys were found"}});
  expect_with(Strings{"AWS_SECRET_ACCESS_KEY=s3cret-typo"} + minio().environment(),
              {.exit = 1, .says = {"SignatureDoesNotMatch"}});
  expect_with(Strings{"AWS_REGION="} + minio().environment(),
              {.imported = 1, .says = {S3Server::region}});

  const std::string role =
      minio().request("/", {"--data", "Action=AssumeRole&Version=2011-06-15"}, "sts");
  const TempDir home;
  home.write(
      "keys",
      fmt::format(
          "[etl]\naws_access_key_id = {}\naws_secret_access_key = {}\naws_session_token = {}\n",
          element(role, "AccessKeyId"), element(role, "SecretAccessKey"),
          element(role, "SessionToken")));
  expect_with({"AWS_SHARED_CREDENTIALS_FILE=" + home.path("keys"), "AWS_PROFILE=etl"},
              {.imported = 1});
  expect_with({"AWS_PROFILE=etl"}, {.exit = 1, .says = {"AWS_PROFILE names"}});

  scenario.input = minio().put("public.csv", "1,a\n");
  minio().request("/data?policy=", {"-X", "PUT", "--data",
                                    R"({"Version": "2012-10-17", "Statement": [{"Effect": "Allow",
      "Principal": "*", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::data/public.csv"}]})"});
  expect_with({}, {.imported = 1});
}

S3_CASE("export uploads in parts what it would write to a file") {
  RemoteScenario scenario("s3://data/out/wide.csv", minio().environment());
  const auto export_to = [&](const std::string& name) {
    expect_ending(run(scenario.subcommand("export", {scenario.space, name})), 0, {"exported"});
  };
  export_to(scenario.input);
  expect_equal(minio().get("out/wide.csv"), "");
  fill_with_wide_rows(scenario);
  export_to(scenario.input);
  export_to("wide.csv");
  CHECK((minio().get("out/wide.csv") == scenario.dir.read("wide.csv")));
  CHECK_THAT(minio().request("/data/out/wide.csv", {"--head"}), Catch::Contains("-3\""));
  export_to("s3://data/out/wide.jsonl.zst");
  expect_ending(
      run(scenario.subcommand("verify", {"s3://data/out/wide.jsonl.zst", scenario.space})), 0,
      {"equal"});
  CHECK(!has_open_uploads());
}

S3_CASE("an export that fails aborts its upload, and leaves the older object") {
  const RemoteScenario scenario(minio().put("kept.csv", "older"), minio().environment());
  fill_with_wide_rows(scenario);
  scenario.on_masters("space:insert{9999, 'a', 'beyond the columns'}");
  expect_ending(run(scenario.subcommand("export", {scenario.space, scenario.input})), 1,
                {"cannot carry"});
  expect_equal(minio().get("kept.csv"), "older");
  CHECK(!has_open_uploads());
}

// An S3 that starts and aborts uploads, and answers the rest as `part` and `complete` say.
WebServer::Handler uploads(const WebServer::Handler& part, const WebServer::Handler& complete) {
  return [=](const WebRequest& request) {
    const std::string line = request.line();
    return line.ends_with("?uploads=") ? WebReply{"<InitiateMultipartUploadResult><UploadId>a&amp;b</UploadId></InitiateMultipartUploadResult>"}
           : line.starts_with("DELETE") ? WebReply{.status = 204}
           : line.starts_with("PUT")    ? part(request)
                                        : complete(request);
  };
}

TEST_CASE("a part is sent again, and a failure inside a 200 is a failure") {
  const WebServer server(uploads(
      [](const WebRequest& request) {
        return WebReply{.status = request.number == 1 ? 500 : 200, .headers = {"ETag: \"t\""}};
      },
      [](const WebRequest&) {
        return WebReply{"<Error><Code>InvalidPart</Code><Message>No</Message></Error>"};
      }));
  const RemoteScenario scenario("s3://data/a.csv", {"AWS_ENDPOINT_URL=" + server.url("")});
  scenario.on_masters("space:insert{1, 'a'}");
  expect_ending(run(scenario.subcommand("export", {scenario.space, scenario.input})), 1,
                {"cannot write s3://data/a.csv: InvalidPart"});
  const auto requests = server.requests();
  CHECK(requests.at(2).body == "1,a\n");
  CHECK(requests.back().line() == "DELETE /data/a.csv?uploadId=a%26b");
}

TEST_CASE("a signal aborts an upload that is waiting") {
  const auto silent = [](const WebRequest&) {
    return WebReply{.body = "<", .cut_at = 0, .stalls = true};
  };
  const WebServer server(
      uploads([](const WebRequest&) { return WebReply{.headers = {"ETag: t"}}; }, silent));
  const RemoteScenario scenario("s3://data/a.csv", {"AWS_ENDPOINT_URL=" + server.url("")});
  Process process(
      scenario.subcommand("export", {scenario.space, scenario.input, "--timeout=1000"}));
  wait_until("the upload is being completed",
             [&] { return server.requests().size() == 3 || !process.running(); });
  process.signal(SIGINT);
  expect_ending(process.wait(), 128 + SIGINT, {"interrupted"});
  CHECK(server.requests().back().line().starts_with("DELETE"));
}

TEST_CASE("export writes to no other URL, and to no folder") {
  const RemoteScenario scenario("");
  for (const std::string scheme : {"http", "ftp"}) {
    const Outcome refused = run(scenario.subcommand(
        "export",
        {scenario.space, scheme + "://ann:s3cret@" + scenario.nowhere.address() + "/a.csv"}));
    expect_ending(refused, 2, {"s3://BUCKET/KEY"});
    scenario.expect_no_secret(refused);
  }
  expect_ending(run(scenario.subcommand("export", {scenario.space, "s3://data/out/"})), 2,
                {"is a folder"});
}

TEST_CASE("an empty object does not hide the folder of its name") {
  const bool may_list = GENERATE(true, false);
  const WebServer server([&](const WebRequest& request) {
    if (!request.line().contains("list-type")) {
      return WebReply{request.line() == "GET /data/f" ? "" : numbered_csv(1, 3)};
    }
    return WebReply{
        .body = "<ListBucketResult><Contents><Key>f/a.csv</Key></Contents></ListBucketResult>",
        .status = may_list ? 200 : 403};
  });
  const RemoteScenario scenario("s3://data/f", {"AWS_ENDPOINT_URL=" + server.url("")});
  expect(scenario.load(), {.imported = may_list ? 3 : 0});
}

TEST_CASE("a listing that is cut short, or is none, is not taken for the whole folder") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"<ListBucketResult><IsTruncated>true</IsTruncated><Contents><Key>f/a.csv</Key></Contents></"
       "ListBucketResult>",
       "cuts its listing short"},
      {"<ListBucketResult><Contents><Key>f/a.csv</Key></Contents>", "no S3 answer"}};
  for (const auto& each : cases) {
    const WebServer server([&](const WebRequest&) { return WebReply{each.first}; });
    const RemoteScenario scenario("s3://data/f/", {"AWS_ENDPOINT_URL=" + server.url("")});
    expect(scenario.load(), {.exit = 1, .says = {each.second}});
  }
}

}  // namespace
}  // namespace ttbulk::test
