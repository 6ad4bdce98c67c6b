#include "expect.hpp"

namespace ttbulk::test {
namespace {

using namespace std::string_literals;

const Strings kTwoRows{R"([1,"a"])", R"([2,"b"])"};

struct Sample {
  std::string name;
  std::string bytes;
  Strings flags;
  Strings says;
};

Result import_sample(Scenario& scenario, const Sample& sample, const Strings& flags = {}) {
  scenario.input = sample.name;
  return scenario.import(sample.bytes, sample.flags + flags);
}

std::string packed(const std::string& program, const std::string& text) {
  return run({.arguments = {program, "-c"}}, text).out;
}

TEST_CASE("Every format and dialect gives the same rows") {
  const std::vector<Sample> samples{
      {"a.csv", "\xEF\xBB\xBF\"id\",v\r\n1,a\r\n\r\n2,b"},
      {"a.csv", "1,a\r2,b\r"},
      {"a.csv", "v;id\na;1\nb;2\n", {}, {"taking \";\" as the delimiter"}},
      {"a.csv", "sep=|\n1|a\n2|b\n"},
      {"a.csv", "Stock,,,\n,,,\n,id,v,\n,1,a,\n,,,\n,2,b,\n", {}, {"title", "2 empty columns"}},
      {"a.csv", ",id,v\n,1,a\n,2,b\n", {"--match=id=2,v=3"}},
      {"a.txt",
       "\xFF\xFE"
       "1\0\t\0a\0\r\0\n\0"
       "2\0\t\0b\0"s,
       {},
       {"tab"}},
      {"a.csv",
       "junk\n# note\n1 , a\n2, 'b'\n3,c\n",
       {"--skip-rows=1", "--comment=#", "--trim", "--quote='", "--limit=2"}},
      {"a.tsv", "id\tv\n1\ta\n2\tb\n"},
      {"a.txt", "1\t\\141\n2\tb\n\\.\n", {"--format=postgres"}},
      {"a.txt", "1\t\\a\n2\tb\n", {"--format=mysql"}},
      {"a.txt", "xx  1a   \nxx  2b\n", {"--columns=3-5,6+4"}},
      {"a.jsonl", "\xEF\xBB\xBF{\"id\":1,\"v\":\"a\"}\r\n{\"V\":\"\\u0062\",\"id\":2}\r\n"},
      {"a.ndjson", "[1,\"a\"]\n[2,\"b\"]\n"},
      {"a.json", "[\n {\"id\": 1,\n  \"v\": \"a\"},\n {\"id\": 2, \"v\": \"b\"}\n]\n"},
      {"a.csv.gz", packed("gzip", "1,a\n") + packed("gzip", "2,b\n")},
      {"a.jsonl.zst", packed("zstd", "[1,\"a\"]\n") + packed("zstd", "[2,\"b\"]\n")},
  };
  for (const Sample& sample : samples) {
    CAPTURE(sample.name, sample.bytes);
    Scenario scenario;
    expect(import_sample(scenario, sample), {.imported = 2, .says = sample.says});
    expect_equal(scenario.rows(), kTwoRows);
  }
}

TEST_CASE("Each format's error file imports as it is once mended") {
  // Each has a key of "?" to mend, and is paired with its error file's name.
  const std::vector<std::pair<Sample, std::string>> samples{
      {{"a.csv", "Title\nv;id\na;1\nb;?"}, "error.csv"},
      {{"a.csv", "x\ny\n1,a\n?,b\n", {"--skip-rows=2"}}, "error.csv"},
      {{"a.tsv.gz", packed("gzip", "1\ta\n?\tb\n")}, "error.tsv"},
      {{"a.txt", "1\ta\n?\t\\142\n", {"--format=postgres"}}, "error.pgtext"},
      {{"a.dat", "1a\n?b\n", {"--columns=1,2"}}, "error.txt"},
      {{"a.json", "[{\"id\":1,\"v\":\"a\"},{\n\"id\":\"?\",\n\"v\":\"b\"}]"}, "error.jsonl"},
  };
  for (const auto& [sample, error_file] : samples) {
    CAPTURE(sample.name, sample.bytes);
    Scenario scenario;
    expect(import_sample(scenario, sample, {"--on-error=skip"}),
           {.exit = 3, .imported = 1, .errors = 1});
    std::string rejected = scenario.dir.read(error_file);
    rejected.at(rejected.find('?')) = '2';
    expect(import_sample(scenario, {error_file, rejected, sample.flags}), {.imported = 1});
    expect_equal(scenario.rows(), kTwoRows);
  }
}

TEST_CASE("Text in another encoding is stored as UTF-8, also from the error file") {
  Scenario scenario;
  expect(scenario.import("1,\xdf\n"), {.exit = 1, .errors = 1, .says = {"--encoding"}});
  const Strings flags{"--encoding=windows-1251", "--on-error=skip"};
  expect(scenario.import("1,\xdf\n?,\xfe\n", flags), {.exit = 3, .imported = 1, .errors = 1});
  std::string rejected = scenario.dir.read("error.csv");
  rejected.at(rejected.find('?')) = '2';
  expect(scenario.import(rejected, flags), {.imported = 1});
  expect_equal(scenario.rows(), {R"([1,"Я"])", R"([2,"ю"])"});
}

TEST_CASE("Escaped text tells a null from an empty string") {
  Scenario scenario;
  expect(scenario.import("1\t\\N\n2\t\n3\t\\\\N\n4\ta\\tb\n", {"--format=postgres"}),
         {.imported = 4});
  expect_equal(scenario.rows(), {"[1,null]", R"([2,""])", R"([3,"\\N"])", R"([4,"a\tb"])"});
}

TEST_CASE("A layout file names fixed-width columns") {
  Scenario scenario;
  scenario.dir.write("layout.csv", "column,start,length\nv,1,4\nid,5,3\n");
  expect(scenario.import("a     1\nb     2\n", {"--layout=layout.csv"}), {.imported = 2});
  expect_equal(scenario.rows(), kTwoRows);
}

TEST_CASE("A damaged archive is fatal, and its half row is not stored") {
  for (const char* program : {"gzip", "zstd"}) {
    const std::string whole = packed(program, "1,a\n2,b\n3,c");
    std::string wrong_checksum = whole;
    wrong_checksum[whole.size() - (program == "gzip"s ? 6 : 2)] ^= 1;
    for (const std::string& bytes : {whole.substr(0, whole.size() - 2), wrong_checksum}) {
      Scenario scenario;
      scenario.input = "-";
      const Result result = scenario.run({"--on-error=skip"}, bytes);
      expect(result, {.exit = 1, .imported = any, .says = {program + " archive is c"s}});
      CHECK(scenario.count() == result.summary.imported);
      CHECK(scenario.count() <= 2);
    }
  }
}

TEST_CASE("What cannot be read gets one message and writes nothing") {
  const std::vector<Sample> samples{
      {"a.xlsx", "PK\3\4\24\0xl/workbook.xml"s, {}, {"Excel workbook", "save the sheet as CSV"}},
      {"a.csv", "1;2,5\n2;3,5\n", {}, {"--delimiter"}},
      {"a.txt", "{\"id\":1}\n", {}, {"--format json"}},
      {"a.csv",
       "1," + std::string(2000, 'x'),
       {"--max-record-size=1KiB"},
       {"line 1", "1024 bytes"}},
  };
  for (const Sample& sample : samples) {
    Scenario scenario;
    expect(import_sample(scenario, sample, {"--on-error=skip"}), {.exit = 1, .says = sample.says});
    CHECK(scenario.count() == 0);
  }
  for (const std::string flag : {"--format=xml", "--format=fixed", "--delimiter=ab", "--limit=-1",
                                 "--encoding=none", "--columns=0-3", "--layout=absent.csv"}) {
    const Result result = Scenario().import("1,a\n", {flag});
    CAPTURE(flag, result);
    CHECK(result.exit_code == 2);
    expect_within(result.err, {flag.substr(0, flag.find('='))});
  }
}

TEST_CASE("A directory is one job, of which ttbulk's own files are no part") {
  Scenario scenario;
  scenario.dir.write("a.csv", "\xEF\xBB\xBFid,v\n1,a\n");
  scenario.dir.write("b.csv.gz", packed("gzip", "\xEF\xBB\xBFv,id\nb,2\nc,bad\n"));
  scenario.dir.write("c.jsonl", "{\"id\":3,\"v\":\"c\"}\n");
  for (const char* input : {".", "*"}) {
    scenario.input = input;
    expect(scenario.run({"--on-error=skip", "--operation=replace"}),
           {.exit = 3, .imported = 3, .errors = 1});
    expect_equal(scenario.rows(), kTwoRows + Strings{R"([3,"c"])"});
    expect_within(scenario.dir.read("import.log"), {"b.csv.gz"});
  }
}

TEST_CASE("A JSON array resumes by element") {
  Scenario scenario;
  scenario.input = "a.json";
  expect(scenario.import(R"([[1,"a"],["?","b"],[3,"c"]])"),
         {.exit = 1, .imported = 1, .errors = 1});
  expect_equal(scenario.logged_lines(), {2});
  expect(scenario.import(R"([[1,"a"],[2,"b"],[3,"c"]])", {"--progress"}),
         {.imported = 2, .ignored = 1});
  expect_equal(scenario.rows(), kTwoRows + Strings{R"([3,"c"])"});
}

ROUTE_CASE("JSON keeps big numbers and nested values", routes()) {
  Scenario scenario(route, {.fields = "id:unsigned city:string tag:string? all:array?"});
  scenario.input = "a.jsonl";
  const Result result = scenario.import(
      R"({"_id":{"$numberLong":"9007199254740993"},"at":{"city":"Omsk"},"tags":["x",{"y":1}]}
{"tags":null,"at":{"zip":1,"city":"Oslo"},"_id":18446744073709551615,"extra":0}
{"_id":18446744073709551616,"at":{"city":"Rome"}}
)",
      {"--match=id=_id,city=at.city,tag=tags[0],all=tags", "--on-error=skip"});
  expect(result, {.exit = 3, .imported = 2, .errors = 1, .says = {"\"extra\""}});
  expect_equal(scenario.rows(), {R"([9007199254740993,"Omsk","x",["x",{"y":1}]])",
                                 R"([18446744073709551615,"Oslo",null,null])"});
}

TEST_CASE("A JSON value is stored the same as its text in CSV") {
  const Strings values{"0",
                       "-0",
                       "7",
                       "-7",
                       "1e3",
                       "2.5",
                       "-0.0",
                       "1e-400",
                       "1e999",
                       "true",
                       "9999999999999999",
                       "-9223372036854775809",
                       "0.1234567890123456789"};
  std::string json;
  std::string csv;
  for (std::size_t key = 0; key < values.size(); ++key) {
    json += "[" + std::to_string(key) + "," + values[key] + "]\n";
    csv += std::to_string(key) + "," + values[key] + "\n";
  }
  for (const std::string type : {"unsigned", "integer", "number", "double", "boolean", "string"}) {
    CAPTURE(type);
    const Scenario from_json(Route::box, {.fields = "id:unsigned v:" + type});
    const Scenario from_csv(Route::box, {.fields = "id:unsigned v:" + type});
    CHECK(from_json.import(json, {"--on-error=skip", "--format=jsonl"}).summary.imported > 1);
    from_csv.import(csv, {"--on-error=skip"});
    expect_equal(from_json.deployment.packed_rows(from_json.space),
                 from_csv.deployment.packed_rows(from_csv.space));
  }
}

TEST_CASE("A MongoDB date before 1970 is exact") {
  Scenario scenario;
  scenario.input = "a.json";
  expect(scenario.import(
             R"({"id":{"$numberLong":"9007199254740993"},"v":{"$date":{"$numberLong":"-1"}}})"),
         {.imported = 1});
  expect_equal(scenario.rows(), {R"([9007199254740993,"1969-12-31T23:59:59.999Z"])"});
}

TEST_CASE("A bad JSON line costs that line alone") {
  const Strings bad{R"({"id":9,"v":"a")",
                    R"({"id":9,"v":"a"} x)",
                    R"({"id":9}{"id":8})",
                    R"({"id":9,"v":"a",})",
                    R"({"id":9 "v":"a"})",
                    R"({"id":9,"v":"a":1})",
                    R"({"id":9,"id":8})",
                    R"({"id":09})",
                    R"({"id":9,"v":tru})",
                    R"({"id":9,"v":})",
                    R"({"id":9,"v":"\ud800"})",
                    R"({"id":9,"v":[1,}})",
                    "{\"id\":9,\"v\":\"\xff\"}",
                    R"({"other":9})",
                    R"({"id":9,"other":[1"a",{}]})",
                    R"([9,"a","surplus"])",
                    "{}",
                    "[]",
                    "9",
                    "\"",
                    "{\"id\":9,\"v\":" + std::string(100000, '[') + std::string(100000, ']') + "}"};
  std::string text = "{\"id\":1,\"v\":\"a\"}\n";
  std::string rejected;
  for (const std::string& line : bad) {
    rejected += line + "\n";
  }
  Scenario scenario(Route::box, {.fields = "id:unsigned v:any"});
  expect(scenario.import(text + rejected + "[2,\"b\"]\n", {"--format=jsonl", "--on-error=skip"}),
         {.exit = 3, .imported = 2, .errors = static_cast<long>(bad.size())});
  expect_equal(scenario.rows(), kTwoRows);
  expect_equal(scenario.dir.read("error.jsonl"), rejected);
  expect_within(scenario.dir.read("import.log"), {"given twice", "--encoding", "100 deep"});
}

TEST_CASE("JSON keys are matched as a header's names are") {
  struct Case {
    std::string fields;
    std::string lines;
    Strings flags;
    Strings rows;
  };
  const std::string usual = "id:unsigned v:string?";
  const std::vector<Case> cases{
      {usual,
       R"({"id":1,"V":"x","v":"a"})"
       "\n"
       R"({"id":2,"v":"b","V":"x"})",
       {},
       kTwoRows},
      {usual, "[1,\"a\"]\n{\"v\":\"b\",\"id\":2}", {}, kTwoRows},
      {usual, "[\"a\",1]\n[\"b\",2]", {"--match=id=2,v=1"}, kTwoRows},
      {usual,
       R"({"k":1,"a.b":"a"})"
       "\n"
       R"({"k":2,"a":{"b":"b"}})",
       {"--match=id=k,v=a.b"},
       kTwoRows},
      {usual,
       R"({"k":1,"w":"a"})"
       "\n"
       R"({"w":"b","k":2})",
       {"--match=position"},
       kTwoRows},
      {usual, "[1]\n[2,\"\"]", {"--ragged"}, {"[1]", R"([2,""])"}},
      {usual, R"({"id":1,"v":"NA"})", {"--null=NA"}, {"[1,null]"}},
      {usual, R"({"id":1})", {"--set=v=a"}, {kTwoRows[0]}},
      {"", R"({"v":"a","id":1})", {"--fields=id,v"}, {kTwoRows[0]}},
  };
  for (const Case& item : cases) {
    CAPTURE(item.lines);
    Scenario scenario(Route::box, {.fields = item.fields});
    expect(import_sample(scenario, {"a.jsonl", item.lines, item.flags}),
           {.imported = static_cast<long>(item.rows.size())});
    expect_equal(scenario.rows(), item.rows);
  }
}

}  // namespace
}  // namespace ttbulk::test
