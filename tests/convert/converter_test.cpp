#include <fmt/core.h>
#include <rapidcheck.h>

#include "catch.hpp"

#include "harness.hpp"

namespace ttbulk::test {
namespace {

const std::string kPair = "id:unsigned v:string?";
const std::string kThree = "id:unsigned a:string b:string?";
const std::string kSharded = "id:unsigned bucket_id:unsigned v:string";

TEST_CASE("columns go by position, by name or by pairs") {
  check({
      {kPair, {}, {"", {"1|a", "2|b"}}, R"([1,"a"] [2,"b"])"},
      {kPair, {}, {"", {"1"}}, "[1]"},
      {kPair, {}, {"", {"1|a|7|"}}, R"([1,"a","7",null])"},
      {kPair, {}, {"", {"1|a", "2", "3|b|c"}}, R"([1,"a"] [2] [3,"b","c"])"},
      {kPair, {}, {"", {}}, ""},
      {kPair, {}, {"", {std::string(40'000, '|')}}, "refused: *limit is 32768*"},
      {kPair, {}, {" V |ID", {"a|1"}}, R"([1,"a"])"},
      {kPair, {}, {"id|title", {"1|a"}}, R"([1,"a"])"},
      {kPair, {}, {"title|id", {"a|1"}}, "refused: *\"id\"*--match*"},
      {kPair, {}, {"id|v|v", {"1|a|b"}}, "refused: *columns 2 and 3*--match*"},
      {kPair, {}, {"id|v", {"1|a|", "2|a|b"}}, R"([1,"a"] ! column 3 holds "b"*)"},
      {kPair, {.match = "position"}, {"v|id", {"1|2"}}, R"([1,"2"])"},
      {kPair, {.match = "header"}, {"x|id", {"a|1"}}, "[1,null]"},
      {kPair, {.match = "header"}, {"id|V|v", {"1|a|b"}}, R"([1,"b"])"},
      {kPair, {.match = "header"}, {"x|y", {"a|1"}}, "refused: *none of its columns*"},
      {kThree, {.match = "header"}, {"id|b", {}}, R"(refused: *required field "a"*--match*)"},
      {kThree, {}, {"", {"1"}}, R"(refused: *required field "a"*)"},
      {kThree, {.match = "id=2;a=x,b=x"}, {"x|y", {"p|1"}}, R"([1,"p","p"])"},
      {kThree, {.match = "id=k:a=w, kg"}, {"w, kg|k", {"p|1"}}, R"([1,"p",null])"},
      {kThree, {.match = "id=1,a=3"}, {"", {"1|p"}}, R"(refused: *--match names column "3"*)"},
      {kThree, {.match = "id=1,z=2"}, {}, R"(usage: --match: *no field "z"*)"},
      {kThree, {.match = "id=1,id=2"}, {}, "usage: --match names *twice"},
      {kThree, {.match = "headers"}, {}, "usage: --match *"},
      {"id:unsigned v:string!", {}, {"", {"1"}}, "[1,null]"},
      {":unsigned :any :integer", {}, {"a|b|c|d", {"1||-3|4"}}, R"([1,null,-3,"4"])"},
      {":unsigned", {.match = "1=2,3=1"}, {"", {"a|1"}}, R"([1,null,"a"])"},
  });
}

TEST_CASE("a file may have or lack the bucket_id column") {
  const std::string optional_tail = kSharded + " w:string?";
  check({
      {kSharded, {}, {"", {"1|a"}}, R"([1,null,"a"])"},
      {kSharded, {}, {"", {"1|5|a", "2||b"}}, R"([1,5,"a"] [2,null,"b"])"},
      {kSharded, {.null_marker = "NIL"}, {"", {"2||b"}}, R"([2,null,"b"])"},
      {kSharded, {.ignore_bucket_id = true}, {"", {"1|x|a"}}, R"([1,null,"a"])"},
      {"id:unsigned v:string bucket_id:unsigned", {}, {"", {"1|a"}}, R"([1,"a",null])"},
      {optional_tail, {}, {"", {"1|2|3"}}, "refused: *with and without*--match*"},
      {optional_tail, {}, {"id|v|other", {"1|2|3"}}, R"([1,null,"2","3"])"},
      {optional_tail, {}, {"", {"1|a"}}, R"([1,null,"a"])"},
  });
}

TEST_CASE("a tuple has exactly field_count fields") {
  schema::Space space = space_of(kPair);
  space.field_count = 3;
  CHECK(outcome(space, {}, {"", {"1"}}) == "[1,null,null]");
  CHECK(fits(outcome(space, {}, {"", {"1|a|b|c"}}), "refused: *field_count is 3*"));
}

TEST_CASE("nulls, strings and reasons") {
  check({
      {kPair, {}, {"", {"1|\"\"", "2|", "3| x "}}, R"([1,""] [2,null] [3," x "])"},
      {kPair,
       {.null_marker = "NIL"},
       {"", {"1|", "2|NIL", "3|\"NIL\""}},
       R"([1,""] [2,null] [3,"NIL"])"},
      {"v:integer?", {.null_marker = "-1"}, {"", {"-1", "\"-1\"", " -1 "}}, "[null] [null] [null]"},
      {"id:unsigned v:double?", {}, {"", {"1|\"\"", "2| "}}, "[1,null] [2,null]"},
      {kThree,
       {},
       {"", {"1|"}},
       R"(! field "a" (string) is empty, but the field is not nullable*)"},
      {kPair, {}, {"", {"1|\xff", "2|é"}}, R"(! field "v" *"\xff"*--encoding*1251 [2,"é"])"},
      {kPair,
       {},
       {"", {"x|a"}},
       R"(! field "id" (unsigned) cannot take "x": expected a whole number)"},
  });
}

TEST_CASE("a column is read one way, whatever the chunk size") {
  const std::vector<Case> cases = {
      {"v:double", {}, {"", {"1,234", "7", "2,5"}}, "[1.234] [7.0] [2.5]"},
      {"v:double", {}, {"", {"1,234", "7", "2.5"}}, "[1234.0] [7.0] [2.5]"},
      {"v:double", {}, {"", {"1,234", "7"}}, "! *ambiguous*--dec-sep* [7.0]"},
      {"v:double", {}, {"", {"1.234", "7"}}, "[1.234] [7.0]"},
      {"v:double", {}, {"", {"1.234", "7"}, ';'}, "! *ambiguous* [7.0]"},
      {"v:double", {}, {"", {"1.234", "7", "0.125"}, ';'}, "[1.234] [7.0] [0.125]"},
      {"v:double", {}, {"", {"1.234", "7", "1,5"}, '\t'}, "[1234.0] [7.0] [1.5]"},
      {"v:double", {}, {"", {"2.5", "1,234", "1,5"}}, "[2.5] ! *ambiguous* ! *decimal point*"},
      {"v:double", {}, {"", {"2.5", "1.234", "1,5"}, ';'}, "[2.5] ! *ambiguous* ! *point*"},
      {"v:integer", {}, {"", {"1.000", "3"}}, "! *ambiguous* [3]"},
      {"v:integer", {}, {"", {"1,000", "1,234,567"}}, "[1000] [1234567]"},
      {"v:integer", {.decimal_separators = "."}, {"", {"1,000", "1.000"}}, "[1000] [1]"},
      {"v:number", {.thousands_separators = "."}, {"", {"1.000,5", "1.5"}}, "[1000.5] ! *"},
      {"v:number", {.decimal_separators = ",", .thousands_separators = ","}, {}, "usage: *both*"},
  };
  for (const std::size_t size : {1U, 2U, 100U}) {
    std::vector<Case> chunked = cases;
    for (Case& test : chunked) {
      test.table.chunk_records = size;
    }
    check(chunked);
  }
}

TEST_CASE("a stream is judged by what has arrived, and still read one way") {
  check({
      {"v:double", {}, {"", {"1,234", "2,5"}, ',', 2, true}, "[1.234] [2.5]"},
      {"v:double", {}, {"", {"1,234", "2,5", "1,234"}, ',', 1, true}, "! * [2.5] [1.234]"},
      {"v:double", {}, {"", {"1.234", "2,5"}, ',', 1, true}, "[1.234] ! *decimal point*"},
  });
}

TEST_CASE("a string of any length may feed several fields") {
  for (const std::size_t size : {1U, 31U, 32U, 64U, 65U, 255U, 256U, 70'000U}) {
    const std::string text = '"' + std::string(size, 'x') + '"';
    check({{"a:string b:string c:string",
            {.match = "a=1,b=1,c=1"},
            {"", {text}},
            fmt::format("[{0},{0},{0}]", text)}});
  }
}

TEST_CASE("the quick way and the general way agree") {
  CHECK(rc::check([] {
    const auto type = *rc::gen::element<std::string>("unsigned", "integer", "double", "number");
    const std::string text =
        *rc::gen::resize(22, rc::gen::nonEmpty(rc::gen::container<std::string>(
                                 rc::gen::elementOf(std::string("0001234567899912345678.-e/:")))));
    const convert::Options options{.decimal_separators = "."};
    // An outer space is ignored, but only by the general way.
    const std::string quick = outcome(space_of("v:" + type), options, {"", {text}});
    const std::string general = outcome(space_of("v:" + type), options, {"", {text + " "}});
    RC_ASSERT((quick.starts_with('!') ? general.starts_with('!') : quick == general));
  }));
}

}  // namespace
}  // namespace ttbulk::test
