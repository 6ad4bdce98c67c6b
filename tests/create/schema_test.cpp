// schema, preview and --dry-run, with no server.
#include <fmt/core.h>

#include <regex>

#include "expect.hpp"

namespace ttbulk::test {
namespace {

struct Sample {
  std::string bytes;
  Strings flags;
  std::string name = "input.csv";
};

Result run_on(const std::string& command, const Sample& sample, const TempDir& dir = {}) {
  dir.write(sample.name, sample.bytes);
  return Result(run(ttbulk_command(dir, Strings{command, sample.name} + sample.flags)));
}

// "id:unsigned v:string? key 1", from the Lua.
std::string outline(const Result& result) {
  static const std::regex part(R"(name = '(.*)', type = '(\w+)'(, is_null)?|field = (\d+))");
  const std::string primary = result.out.substr(0, result.out.find("create_index('bucket_id'"));
  std::string text = result.exit_code == 0 ? "" : result.err;
  for (std::sregex_iterator found(primary.begin(), primary.end(), part);
       found != std::sregex_iterator(); ++found) {
    text += (*found)[4].matched ? "key " + found->str(4)
                                : fmt::format("{}:{}{}", found->str(1), found->str(2),
                                              (*found)[3].matched ? "?" : "");
    text += ' ';
  }
  return text.substr(0, text.size() - 1);
}

void check(const Sample& sample, const std::string& expected) {
  INFO(sample.bytes.substr(0, 200));
  CHECK(outline(run_on("schema", sample)) == expected);
}

void check_refused(const Sample& sample, int exit, const std::string& says) {
  const Result result = run_on("schema", sample);
  INFO(result);
  CHECK(result.exit_code == exit);
  CHECK(result.out.empty());
  expect_within(result.err, {says});
}

std::string counting(long rows, std::string_view format) {
  std::string text;
  for (long row = 0; row < rows; ++row) {
    text += fmt::format(fmt::runtime(format), row * 7919 % rows);
  }
  return text;
}

TEST_CASE("a header is told from data with no space to go by") {
  check({"sku,weight\nA1,1.5\n"}, "sku:string weight:number key 1");
  check({"1,Ann\n2,Bob\n"}, "column_1:unsigned column_2:string key 1");
  check({"1,Ann\n"}, "column_1:unsigned column_2:string key 1");
  check({"1,NA\n2,5\n"}, "column_1:unsigned column_2:string key 1");
  check({"name,city\nAnn,Paris\n"}, "name:string city:string key 1");
  check({"Land,2019,2020\nFR,1,2\n"}, "Land:string 2019:unsigned 2020:unsigned key 1");
  check({"a@b.c\nd@e.f\n"}, "column_1:string key 1");
  check({"Stock,,\nas of Monday,,\n,,\nno,a,b\n1,2,3\n"},
        "no:unsigned a:unsigned b:unsigned key 1");
  check({"1,,\n2,a,b\n"}, "column_1:unsigned column_2:string? column_3:string? key 1");
  check_refused({"A1,unknown\nA2,5\n"}, 1, "--header or --no-header");
  check_refused({"name,2020\nAnn,5\n"}, 1, "--header or --no-header");
  check_refused({"Ann,Paris\nBob,Rome\n"}, 1, "--header or --no-header");
  check({"Ann,Paris\nBob,Rome\n", {"--no-header"}}, "column_1:string column_2:string key 1");
  check_refused({""}, 1, "no columns");
  check_refused({"id,caf\xe9\n1,2\n"}, 1, "--encoding");
}

TEST_CASE("delimiters are recognised with no space to go by") {
  check({"Prices\n\nid;price\n1;1,5\n2;2,25\n"}, "id:unsigned price:number key 1");
  check({"1;Tea;1,5\n2;Milk;2,25\n"}, "column_1:unsigned column_2:string column_3:number key 1");
  check({"id\ttags\n1\ta,b\n2\tc,d\n"}, "id:unsigned tags:string key 1");
  check({"id,tags\n1,a;b;c\n2,d;e;f\n"}, "id:unsigned tags:string key 1");
}

TEST_CASE("empty, repeated and odd names become fields' names") {
  check({",a,a,a_2, b ,\"c\r\nd\"\n1,2,3,4,5,6\n"},
        "column_1:unsigned a:unsigned a_3:unsigned a_2:unsigned b:unsigned c d:unsigned key 1");
  check({"v,ID\n1,1\n1,2\n"}, "v:unsigned ID:unsigned row_id:unsigned key 3");
  check({"id,bucket_id\n1,5\n", {"--sharded"}},
        "id:unsigned source_bucket_id:unsigned bucket_id:unsigned key 1");
  check({"id,bucket_id\n1,5\n", {"--sharded", "--bucket-id=keep"}},
        "id:unsigned bucket_id:unsigned key 1");
}

TEST_CASE("the flags that shape rows shape the space") {
  check({"1,2\n", {"--fields", "a,b:double"}}, "a:unsigned b:double key 1");
  check({"id,at\n1,03/04/2021\n", {"--fields", "at:date:dmy", "--server-version", "2.6"}},
        "id:unsigned at:string key 1");
  check({"a,b,c\n1,2,x\n", {"--match", "k=c,v=1"}}, "k:string v:unsigned key 1");
  check({"v\n1\n1\n", {"--set", "n=007", "--set", "at=@now", "--set", "u=@uuid"}},
        "v:unsigned n:string at:datetime u:uuid key 4");
  check({"a,b\n1,2\n", {"--key", "b,a"}}, "a:unsigned b:unsigned key 2 key 1");
  check_refused({"price,b\n1,2\n", {"--key", "prize"}}, 2, "did you mean \"price\"");
  check_refused({"id,v\n1,2\n", {"--fields", "x,y"}}, 1, "--header or --no-header");
  check_refused({"{\"id\": 1,\n", {"--format", "json"}}, 1, "no valid JSON record; line 1: ");

  const TempDir dir;
  dir.write("s.lua", "function transform(r) r.total, r.secret = r.id * 1.5, nil return r end");
  CHECK(outline(run_on("schema", {"secret,id,v\nx,1,a\nx,2,a\n", {"--transform", "s.lua"}}, dir)) ==
        "id:unsigned v:string total:number key 1");
}

TEST_CASE("JSON and msgpack keep their own types") {
  check({R"({"id":1,"s":"12","a":[1],"mix":1,"o":{"$oid":"ab"}})"
         "\n"
         R"({"id":2,"s":"13","a":{},"mix":"x"})",
         {},
         "input.jsonl"},
        "id:unsigned s:string a:any mix:scalar o:string? key 1");
  check({counting(20'000, "{{\"id\":{}}}\n") + R"({"id":-1,"late":true})", {}, "input.jsonl"},
        "id:integer late:boolean? key 1");
  check({"\x92\x01\xa1\x31\x93\x02\xa1\x32\xc3", {}, "input.msgpack"},
        "column_1:unsigned column_2:string column_3:boolean? key 1");
  check_refused({R"({"a":[1]})", {"--key", "a"}, "input.jsonl"}, 2, "no key can have");
  check_refused({R"({"id":1,"a\nb":1})", {}, "input.jsonl"}, 1, "--match");
}

TEST_CASE("several files make one space, and each settles its own dates") {
  const TempDir dir;
  dir.write("b.csv", "at,ID,more\n03/04/2021,2,x\n");
  CHECK(outline(run_on("schema", {"id,at\n1,13/04/2021\n", {"b.csv"}}, dir)) ==
        "id:unsigned at:string more:string? key 1");
}

TEST_CASE("a column that stays a string for its two readings names the flag") {
  const Result result = run_on("schema", {"id,at,n\n1,03/04/2021,\"12,000\"\n"});
  CHECK(outline(result) == "id:unsigned at:string n:string key 1");
  expect_within(result.err, {"field \"at\" is a string", "--date-format=dmy", "--dec-sep=."});
}

TEST_CASE("the last row counts for types and for the key") {
  const std::string rows = "k,v\n" + counting(300'000, "{},1\n");
  check({rows}, "k:unsigned v:unsigned key 1");
  check({rows + "300000,007\n"}, "k:unsigned v:string key 1");
  check({rows + "17,\n", {"--threads", "3"}}, "k:unsigned v:unsigned? id:unsigned key 3");
  check({rows + ",1\n"}, "k:unsigned? v:unsigned id:unsigned key 3");
}

TEST_CASE("a first column is a key only if an index would tell its values apart") {
  check({"v\n1.5\n1.50\n"}, "v:decimal id:unsigned key 2");
  check({"v\n1.5\n1.50\nx\n"}, "v:string key 1");
  check({"v\n1.5\n15\n0.0\n"}, "v:decimal key 1");
  check({"at\n2021-06-15T12:00:00Z\n2021-06-15T14:00:00+02:00\n"}, "at:datetime id:unsigned key 2");
  check({"at\n2021-06-15T12:00:00Z\n2021-06-15T12:00:00+02:00\n"}, "at:datetime key 1");
}

TEST_CASE("preview lines up wide characters, and shows controls as text") {
  const Result result =
      run_on("preview", {"id;name;price\n1;東京;1,50\n2;\"a\x1b[2J\nb\";\n3;e\u0301;10,25\n4;x\n"});
  CHECK(result.exit_code == 0);
  expect_equal(result.out,
               "input.csv\n"
               R"(3 columns, split by ";", with a header, LF line endings

The space that --create would make:

field  type             key  from column
-----  ---------------  ---  -----------
id     unsigned         yes  1 id
name   string                2 name
price  decimal or null       3 price

line  id  name         price
----  --  -----------  -----
   2   1  東京          1.50
   3   2  a\x1b[2J\nb
)"
               "   5   3  e\u0301            10.25\n\n"
               "line 6: the record has 2 columns, but line 1 has 3; --ragged allows that\n");
}

TEST_CASE("preview fits many and long columns into 80 places") {
  const std::string name(100, 'n');
  const Result result =
      run_on("preview", {fmt::format("{}{}\n{}{}\n", counting(40, "c{},"), name,
                                     counting(40, "{}000000,"), std::string(500, 'x'))});
  CHECK(result.exit_code == 0);
  expect_within(result.out, {"c39", "39000000", "xxx\u2026"});
  for (const std::string& line : lines_of(result.out)) {
    CHECK(std::regex_replace(line, std::regex("\u2026"), ".").size() <= 80);
  }
}

TEST_CASE("a dry run needs no server, and reads a pipe") {
  const TempDir dir;
  const Result result(
      run(ttbulk_command(dir, {"import", "-", "--dry-run", "--json"}), "id,v\n1,a\n2\n3,c\n"));
  expect(result, {.exit = 3, .imported = 2, .errors = 1, .says = {"line 3"}});
  CHECK(!dir.has("progress.json"));
  const Result piped(run(ttbulk_command(dir, {"schema", "-"}), "id,v\n1,a\n"));
  CHECK(outline(piped) == "id:unsigned v:string key 1");
}

}  // namespace
}  // namespace ttbulk::test
