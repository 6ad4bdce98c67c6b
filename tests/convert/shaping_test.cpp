#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <set>
#include "catch.hpp"

#include "harness.hpp"

namespace ttbulk::test {
namespace {

const std::string kPair = "id:unsigned v:string?";
const std::string kOpen = "id:unsigned v:any?";

TEST_CASE("--fields names and types columns") {
  check({
      {kPair, {.fields = {"v,skip,id"}}, {"", {"a|b|1"}}, R"([1,"a"])"},
      {kPair, {.match = "id=k", .fields = {"x, k"}}, {"", {"a|1"}}, "[1,null]"},
      {kPair, {.fields = {"id,v"}}, {"", {"1|a|b"}}, "refused: *names 2 columns, but it has 3"},
      {kPair, {.fields = {"v,id"}}, {"text|key", {"2|1"}}, R"([1,"2"])"},
      {kPair, {.fields = {"v,id"}}, {"id|v", {"2|1"}}, R"([2,"1"])"},
      {kPair, {.fields = {"v"}}, {"text|key", {"2|1"}}, R"(refused: *names column "v"*)"},
      {kOpen, {.fields = {"v:double"}}, {"", {"1|2"}}, "[1,2.0]"},
      {kOpen, {.fields = {"v:array:,>int,id:long"}}, {"id|v", {"1|2,3"}}, "[1,[2,3]]"},
      {":unsigned", {.fields = {"a,b:bool,:int"}}, {"", {"1|t|-3"}}, "[1,true,-3]"},
      {":unsigned", {.fields = {"3:int"}}, {"", {"1|2|3"}}, R"([1,"2",3])"},
      {kPair,
       {.match = "id=1,v=when", .fields = {"when:date:%b %d, %Y %H:%M@+03:00"}},
       {"k|when", {"1|Jan 5, 2021 10:30"}},
       R"([1,"2021-01-05T10:30:00+03:00"])"},
      {kPair, {.fields = {"w:int"}}, {"id|v", {}}, R"(refused: --fields names "w"*)"},
      {kPair, {.fields = {"v:int"}}, {}, R"(usage: --fields "v": *string cannot hold*)"},
      {kPair, {.fields = {"v:text"}}, {}, R"(usage: --fields: "text" is not a type*)"},
      {kPair, {.fields = {"id::hex"}}, {}, "usage: *takes no format*"},
      {kPair, {.timezone = "Moscow"}, {}, "usage: --timezone: *"},
      {kPair, {.date_format = "xyz"}, {}, "usage: --date-format: *"},
  });
}

TEST_CASE("the order of day and month is settled by the column") {
  const std::string field = "v:unsigned";
  const convert::Options options{.fields = {"v:date:>MMDD"}};
  convert::Options given = options;
  given.date_format = "mdy";
  for (const std::size_t size : {1U, 100U}) {
    check({
        {field, options, {"", {"03/04/2021", "13/04/2021"}, ',', size}, "[403] [413]"},
        {field, options, {"", {"03/04/2021", "04/13/2021"}, ',', size}, "[304] [413]"},
        {field, options, {"", {"03/04/2021", "04/04/2021"}, ',', size}, "! *--date-format* [404]"},
        {field, options, {"", {"03.04.2021", "2021-04-13"}, ',', size}, "[403] [413]"},
        {field,
         options,
         {"", {"13/04/2021", "03/04/2021", "04/13/2021"}, ',', size},
         "[413] ! *ambiguous* ! *day first*"},
        {field, given, {"", {"03/04/2021", "13/04/2021"}, ',', size}, "[304] ! *no such day"},
    });
  }
}

TEST_CASE("--set fills fields that then need no column") {
  const std::string middle = "id:unsigned tag:string v:string";
  check({
      {middle, {.set = {"tag=a=b"}}, {"", {"1|x"}}, R"([1,"a=b","x"])"},
      {middle, {.set = {"tag=@@"}}, {"", {"1|y|x"}}, R"([1,"@","x"])"},
      {middle, {.set = {"id=@line", "tag=@file"}}, {"v", {"x"}}, R"([2,"in.csv","x"])"},
      {kPair, {.set = {"v=@now"}}, {"", {"1"}}, R"([1,"2023-11-14T22:13:20Z"])"},
      {kPair, {.set = {"id=@now"}}, {"", {"a"}}, R"([1700000000,"a"])"},
      {kPair, {.fields = {"id:date:>ms"}, .set = {"id=@now"}}, {"v", {"a"}}, "[1700000000000,*"},
      {kOpen, {.set = {"v=@now"}}, {"", {"1"}}, "[1,ext4:00f1536500000000]"},
      {kPair, {.set = {"id=x"}}, {}, R"(usage: --set: field "id" (unsigned) cannot take "x"*)"},
      {kPair, {.set = {"id=@uuid"}}, {}, R"(usage: --set: *"@uuid"*)"},
      {kPair, {.set = {"v=@today"}}, {}, "usage: --set *@now*"},
      {kPair, {.set = {"v"}}, {}, "usage: --set *field=value"},
      {kPair, {.match = "v=1", .set = {"v=a"}}, {}, "usage: --set: *already filled*"},
  });
}

TEST_CASE("generated UUIDs depend on the stamp and the line alone") {
  const auto generate = [](std::uint64_t seed, std::size_t chunk_records) {
    convert::Converter converter(space_of("id:string v:string"), {.set = {"id=@uuid"}}, {{}, seed});
    CHECK(converter.generates_keys());
    return convert_table(converter, {"", std::vector<std::string>(50, "a"), ',', chunk_records});
  };
  const std::vector<std::string> rows = generate(1, 100);
  CHECK(std::set(rows.begin(), rows.end()).size() == rows.size());
  CHECK(fits(rows[0], R"(["*-*-4*-*-*","a"])"));
  CHECK(rows == generate(1, 7));
  CHECK(rows[0] != generate(2, 100)[0]);
}

void check_script(const std::string& code, const std::string& fields, const Table& table,
                  const std::string& expected) {
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("ttbulk-" + std::to_string(getpid()) + ".lua");
  std::ofstream(path) << code;
  CAPTURE(code);
  check({{fields, {.transform = path}, table, expected}});
  std::filesystem::remove(path);
}

void check_transform(const std::string& body, const std::string& fields, const Table& table,
                     const std::string& expected) {
  check_script("function transform(row, source) " + body + " end", fields, table, expected);
}

TEST_CASE("a script changes, drops and rejects rows") {
  check_transform("row.v = row.first .. source[3] .. source.line return row", kPair,
                  {"first|id|last", {"a|1|b"}}, R"([1,"ab2"])");
  check_transform("return row.v ~= nil and row or nil", kPair, {"", {"1|", "2|\"\""}},
                  R"(dropped [2,""])");
  check_transform("assert(row.v == 'a', 'no') return row", kPair, {"", {"1|b", "2|a"}},
                  R"(! --transform: *no [2,"a"])");
  check_transform("row.v = {b = {1, 2.5, 'x\\n'}, a = true} return row", kOpen, {"", {"1"}},
                  R"([1,{"a":true,"b":[1,2.5,"x\n"]}])");
  check_transform("row.v = {} return row", "id:unsigned v:map", {"", {"1"}}, "[1,{}]");
  check_transform("row.v = row.v:gsub(',', '.') return row", "v:double", {"", {"1,5", "1,25"}},
                  "[1.5] [1.25]");
  check_transform("row.id = 18446744073709551615ULL return row", kPair, {"", {"1"}},
                  "[18446744073709551615]");
  check_transform("row.id = tonumber(row.id) return row", kPair, {"", {"9007199254740993"}},
                  "! *rounded*");
  check_transform("row.v = 'a'", kPair, {"", {"1"}}, "! *must return a row*");
  check_transform("row.w = 'a' return row", kPair, {"", {"1"}}, R"(! *key "w"*)");
  check_transform("row.v = {} row.v[1] = row.v return row", kOpen, {"", {"1"}}, "! *nested*");
  check_transform("return transform(row) + 1", kPair, {"", {"1"}}, "! *stack overflow*");
}

TEST_CASE("a script parses lines, and has a start and a finish") {
  check_script(R"(local count
                  function start() count = 10 end
                  function parse(line) count = count + 1 return {count, line:match('<(.*)>')} end)",
               kPair, {"", {"<a|b>", "c"}, 0, 1}, R"([11,"a|b"] [12])");
  check_script("return {parse = function(line) return {v = line} end}", kPair, {"", {"a"}},
               R"(! field "id" (unsigned) is null*)");
  check_script("function parse() return nil end function finish() error('late') end", kPair,
               {"", {"a"}}, "refused: --transform: finish() failed: *late");
  check_script("function transform(", kPair, {}, "usage: --transform: *.lua:1:*");
  check_script("x = 1", kPair, {}, "usage: --transform: *defines neither*");
}

}  // namespace
}  // namespace ttbulk::test
