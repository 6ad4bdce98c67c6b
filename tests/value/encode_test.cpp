#include <fmt/format.h>
#include <fmt/ranges.h>
#include <rapidcheck.h>

#include <cmath>

#include "catch.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/packer.hpp"
#include "ttbulk/value/cursor.hpp"
#include "ttbulk/value/date.hpp"
#include "ttbulk/value/json.hpp"

namespace ttbulk::value {
namespace {

using schema::Type;

std::string hex(std::string_view bytes) {
  const auto* first = reinterpret_cast<const unsigned char*>(bytes.data());
  return fmt::format("{:02x}", fmt::join(first, first + bytes.size(), ""));
}

Spec spec_of(Type type, std::string_view format = "", std::optional<Type> declared = {},
             schema::Version server = {3, 3}) {
  Spec spec{.type = type, .server = server, .numbers = NumberStyle::from({}, {})};
  declare(spec, declared, format, {});
  return spec;
}

using Encoder = Problem (*)(const Spec&, std::string_view, base::Buffer&);

// The msgpack in hexadecimal, or "!" and the problem.
std::string stored(const Spec& spec, std::string_view text, Encoder encoder = encode_alone) {
  base::Buffer out;
  const Problem problem = encoder(spec, text, out);
  return problem.empty() ? hex(out.view()) : "!" + problem;
}

std::string string_of(std::string_view text) { return stored(spec_of(Type::string), text); }

// Pairs of a text and what is stored, or "!" and a part of the problem.
using Cases = std::vector<std::pair<std::string, std::string>>;

void check(const Spec& spec, const Cases& cases, Encoder encoder = encode_alone) {
  for (const auto& test : cases) {
    const std::string& expected = test.second;
    const std::string actual = stored(spec, test.first, encoder);
    CAPTURE(schema::type_name(spec.type), test.first, expected, actual);
    CHECK((expected.starts_with('!')
               ? actual.starts_with('!') && actual.contains(expected.substr(1))
               : actual == expected));
  }
}

void check_all(const Spec& spec, const std::vector<std::string>& texts,
               const std::string& expected) {
  for (const std::string& text : texts) {
    check(spec, {{text, expected}});
  }
}

TEST_CASE("integers are exact and in range") {
  check(spec_of(Type::unsigned_integer), {{"9007199254740993", "cf0020000000000001"},
                                          {"18446744073709551615", "cfffffffffffffffff"},
                                          {"18446744073709551616", "!from 0 to"},
                                          {"1e99999999999999999999", "!from 0 to"},
                                          {"-1", "!from 0 to"},
                                          {"-0", "00"},
                                          {"1.000", "!ambiguous"}});
  const Spec integer = spec_of(Type::integer);
  check(integer, {{"-9223372036854775808", "d38000000000000000"}, {"-9223372036854775809", "!"}});
  check_all(integer,
            {"-1`000`000", "- 1 000 000", "-1e6", "-1000000.0", "-1,000,000", "-1.000.000",
             "-10,00,000", "-1'000'000", "\u22121\u00a0000\u00a0000", " -01000000 "},
            "d2fff0bdc0");
  check_all(integer,
            {"3.6", "1 2", "1e-1", "1 000`000", "0 100", "1,00,000,000", "1e", "-", ".", "", "0x10",
             "--1", "inf", "12abc"},
            "!whole number");
  check(spec_of(Type::int8), {{"-128", "d080"}, {"128", "!from -128 to 127"}});
  check(spec_of(Type::uint32), {{"4294967295", "ceffffffff"}, {"4294967296", "!"}});
}

TEST_CASE("floats keep their encoding, and a number takes the narrowest exact one") {
  check(spec_of(Type::double_float),
        {{"4", "cb4010000000000000"},
         {"-0.0", "cb8000000000000000"},
         {"1,5", "cb3ff8000000000000"},
         {"-Infinity", "cbfff0000000000000"},
         {"9007199254740993." + std::string(900, '0') + "1", "cb4340000000000001"},
         {"1e999", "!range"},
         {"1e-999", "!range"}});
  check(spec_of(Type::float32), {{"1", "ca3f800000"}, {"0.1", "ca3dcccccd"}, {"16777217", "!"}});
  check(spec_of(Type::number), {{"1.0", "01"},
                                {"0.1", "cb3fb999999999999a"},
                                {"0.30000000000000004", "cb3fd3333333333334"},
                                {"1,234,567.5", "cb4132d68780000000"},
                                {"18446744073709551617", "c70c0100018446744073709551617c"}});
}

TEST_CASE("decimals keep digits and scale, within the server's limits") {
  const std::string longest(38, '9');
  check(spec_of(Type::decimal), {{"0", "d501000c"},
                                 {"1", "d501001c"},
                                 {"-12.34", "d6010201234d"},
                                 {"1.50", "c7030102150c"},
                                 {"0.001", "d501031c"},
                                 {"1e10", "d501f61c"},
                                 {"0e99", "d501000c"},
                                 {"1e-38", "d501261c"},
                                 {longest, "c71501000" + longest + "c"},
                                 {longest + "9", "!38 digits"},
                                 {"1e38", "!38 digits"},
                                 {"1e-39", "!38 digits"},
                                 {"NaN", "!"}});
  check(spec_of(Type::decimal, "", {}, {3, 5}), {{"1e38", "c70301d0da1c"}, {"1e76", "!76 digits"}});
  Spec money = spec_of(Type::decimal32, "", {}, {3, 5});
  money.scale = 2;
  check(money, {{"1.5000", "c7030102150c"}, {"0.125", "!scale of 2"}, {"10000000", "!9 digits"}});
}

TEST_CASE("booleans, UUIDs, binary and intervals") {
  check_all(spec_of(Type::boolean), {"TRUE", "t", " Yes ", "1"}, "c3");
  check_all(spec_of(Type::boolean), {"False", "F", "no", "0"}, "c2");
  check_all(spec_of(Type::boolean), {"2", "tru", "\x11"}, "!true or false");

  const std::string uuid = "f6423bdf-b49e-4913-b361-0740c9702e4b";
  check_all(spec_of(Type::uuid), {uuid, "{" + uuid + "}", "F6423BDFB49E4913B3610740C9702E4B"},
            "d802f6423bdfb49e4913b3610740c9702e4b");
  check_all(spec_of(Type::uuid), {uuid + "0", uuid.substr(1), "", std::string(36, '0')}, "!UUID");
  check(spec_of(Type::uuid, "", {}, {2, 6}), {{std::string(32, 'f'), "!this server"}});

  check(spec_of(Type::varbinary), {{" \xff", "c40220ff"}});
  check(spec_of(Type::varbinary, "hex"), {{"\\x00fF", "c40200ff"}, {"abc", "!"}, {"zz", "!"}});
  check(spec_of(Type::varbinary, "base64"), {{"+/8=", "c402fbff"},
                                             {"-_8", "c402fbff"},
                                             {"YWJj\nZA==", "c40461626364"},
                                             {"YQ==YQ==", "!"},
                                             {"YWJjZ", "!"},
                                             {"YW*j", "!"}});

  const Spec interval = spec_of(Type::interval);
  check_all(interval, {"P1Y2M-3D", "+1 years, 2 months, -3 days", "1 year 2 mons -3 days"},
            "c70906040001010203fd0801");
  check_all(interval, {"PT0S", "0 seconds", "00:00:00"}, "c70306010801");
  check_all(interval, {"-PT1H1.5S", "-01:00:01.5"}, "c70d060404ff06ff07d2e2329b000801");
  check_all(interval, {"P", "P1.5D", "1 day 1 day", "5", "04:05", "1 m", "P99999999Y"},
            "!interval");
}

TEST_CASE("datetimes in their everyday spellings") {
  const Spec spec = spec_of(Type::datetime);
  check_all(
      spec,
      {"2023-11-14T22:13:20Z", "2023-11-14 22:13:20", "20231114T221320Z", "20231114221320",
       "2023/11/14 22:13:20.000 UTC", "14.11.2023 22:13:20", "11/14/2023 10:13:20 PM",
       "Tue, 14 Nov 2023 22:13:20 GMT", "November 14th, 2023 at 10:13:20pm",
       "Tue Nov 14 22:13:20 UTC 2023", "14/Nov/2023:22:13:20 +0000",
       "2023-11-14 22:13:20 +0000 UTC", "2023-318T22:13:20",
       "Tue Nov 14 2023 22:13:20 GMT+0000 (Coordinated Universal Time)", "2023-W46-2T22:13:20+00"},
      "d70400f1536500000000");
  check(spec, {{"-0001-12-31T23:59:59Z", "d704ff838b86f1ffffff"},
               {"+10000-01-01", "d7048041f4ff3a000000"},
               {"+5879610-01-01", "!expected a date"}});
  check_all(spec, {"1970-01-05", "5 Jan 1970", "05-JAN-1970", "5.1.1970", "1970-01-04T24:00"},
            "d7040046050000000000");
  check(spec, {{"2023-11-15T01:13:20.123456789+03:00", "d80400f153650000000015cd5b07b4000000"},
               {"2023-11-15T01:13:20 Europe/Moscow", "d80400f153650000000000000000b4000000"},
               {"2021-06-15T09:30:00 Europe/Atlantis", "!zone"},
               {"2021-02-29", "!no such day"},
               {"2016-12-31T23:59:60Z", "!time of day"},
               {"2021-06-15T09:30+15:00", "!offset"},
               {"03/04/2021", "!ambiguous"},
               {"31/12/21", "!two digits"},
               {"1700000000", "!unit"}});
  check_all(spec,
            {"2021-06-15T09:30:00Zjunk", "2021-06-15T", "2021-06-15 09:30 CST", "2021-06",
             "2021-06-15T09:30:00.1234567891", "2021-06-15 13:00 PM", "2021-06-150", ""},
            "!expected a date");
}

TEST_CASE("date formats, zones and output forms") {
  const std::string midnight = "d7040046050000000000";
  check(spec_of(Type::datetime, "mdy"), {{"1/5/70", midnight},
                                         {"Jan 5 10:15", "!"},
                                         {"5 Jan 10:15", "!"},
                                         {"13/1/1970", "!no such day"}});
  check(spec_of(Type::datetime, "YYMMDD"), {{"700105", midnight}, {"70015", "!%y%m%d"}});
  check(spec_of(Type::datetime, "dd.MM.yyyy HH:mm"), {{"05.01.1970 00:00", midnight}});
  check(spec_of(Type::datetime, "%F %TZ@Asia/Tokyo"), {{"1970-01-05 00:00:00Z", midnight}});
  check(spec_of(Type::datetime, "s"), {{"345600", midnight}, {"1700000000000", "!unit"}});
  check(spec_of(Type::datetime, "ms"), {{"-1", "d804ffffffffffffffffc0878b3b00000000"}});
  check(spec_of(Type::datetime, "ns"), {{"0.5", "!nanosecond"}});
  check(spec_of(Type::string, "@Europe/Berlin", Type::datetime),
        {{"15.06.2021 09:30", string_of("2021-06-15T09:30:00+02:00")},
         {"2021-03-28 02:30", "!skipped"},
         {"2021-10-31 02:30", "!repeated"},
         {"1800-01-01 00:53:28", string_of("1800-01-01T00:00:00Z")}});
  check(spec_of(Type::integer, "", Type::datetime),
        {{"1970-01-01 00:01:40", "64"}, {"1970-01-01 00:00:00.5", "!whole"}});
  check(spec_of(Type::integer, ">ms", Type::datetime), {{"1969-12-31 23:59:59.999", "ff"}});
  check(spec_of(Type::unsigned_integer, ">YYYYMMDD", Type::datetime),
        {{"5 Jan 2021", "ce013461b9"}});
  for (const char* format : {"isoo", "%d.%m", "%Y %Q", "@Mars/Olympus", "@+25", ">dmy"}) {
    CHECK_THROWS_AS(spec_of(Type::datetime, format), base::UsageError);
  }
}

TEST_CASE("arrays and maps come from JSON or a list") {
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  check(spec_of(Type::array),
        {{R"([1, -1.5, "\u00e9", null, true, {}, []])", "9701cbbff8000000000000a2c3a9c0c38090"},
         {"[[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0],1]", "92dc0010" + std::string(32, '0') + "01"},
         {"[1.00000000000000000001]", "91c70c0114100000000000000000001c"},
         {nested(kMaxNesting + 1), "!nested"},
         {nested(1'000'000), "!nested"},
         {"a,b", "!--fields"}});
  CHECK(stored(spec_of(Type::array), nested(kMaxNesting)).size() == 2 * kMaxNesting);
  check_all(spec_of(Type::array),
            {"[1,]", "[01]", "[1.]", "[1 2]", "[1", "[1]]", "[1],[2]", "[1]][[2]", "[nul]", "[1] x",
             "[\"\xff\"]", R"(["\ud800"])", "[{1:2}]", R"([{"a"}])", "[1}", "[truex]"},
            "!JSON");
  check(spec_of(Type::map), {{R"({"a":{"a":1},"$b":2})", "82a16181a16101a2246202"},
                             {R"({"a":1,"b":2,"a":3})", "!repeated"},
                             {R"({"$oid":"{}"})", "!JSON object"},
                             {"[]", "!JSON object"}});
  check(spec_of(Type::array, "|"), {{"a| b|", "93a161a162a0"}, {"", "90"}});
  check(spec_of(Type::array, ",>integer"), {{"1,,-2", "9301c0fe"}, {"1,x", "!item 2"}});
}

TEST_CASE("JSON values fill typed fields, and Extended JSON is unwrapped") {
  const std::string date = R"({"$date":{"$numberLong":"-1"}})";
  const std::string uuid = R"({"$binary":{"base64":"9kI737SeSROzYQdAyXAuSw==","subType":"04"}})";
  check(spec_of(Type::any),
        {{R"("a")", "a161"},
         {"1.000", "01"},
         {R"({"$numberLong":"9007199254740993"})", "cf0020000000000001"},
         {R"({"$numberDouble":"1.0"})", "cb3ff0000000000000"},
         {R"({"$numberDecimal":"1.50"})", "c7030102150c"},
         {R"([{"$oid":"a"}])", "91a161"},
         {date, "d804ffffffffffffffffc0878b3b00000000"},
         {R"({"$date":"2023-11-14T22:13:20Z"})", "d70400f1536500000000"},
         {uuid, "d802f6423bdfb49e4913b3610740c9702e4b"},
         {R"({"$binary":"YQ==","$type":"00"})", "c40161"},
         {R"({"$oid":"a","b":1})", "!beside"},
         {R"({"$oid":[]})", "!Extended JSON"},
         {R"({"$oid" "a"})", "!JSON"}},
        encode_json);
  check(spec_of(Type::any, "", {}, {2, 6}), {{date, string_of("1969-12-31T23:59:59.999Z")}},
        encode_json);
  check(spec_of(Type::string), {{"1.50", string_of("1.50")}, {"[1, 2]", string_of("[1, 2]")}},
        encode_json);
  check(spec_of(Type::integer),
        {{"1.000", "01"}, {"true", "!"}, {"[1]", "!array"}, {date, "!date"}}, encode_json);
  check(spec_of(Type::scalar), {{"false", "c2"}, {"{}", "!object"}}, encode_json);
}

TEST_CASE("printed numbers and dates read back the same") {
  CHECK(rc::check([](std::int64_t number) {
    base::Buffer expected;
    base::Packer(expected).pack_int64(number);
    RC_ASSERT(stored(spec_of(Type::number), std::to_string(number)) == hex(expected.view()));
  }));
  CHECK(rc::check([] {
    const auto number =
        std::bit_cast<double>(*rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>()));
    RC_PRE(std::isfinite(number));
    base::Buffer expected;
    pack_float(expected, number);
    RC_ASSERT(stored(spec_of(Type::double_float), fmt::format("{}", number)) ==
              hex(expected.view()));
  }));
  CHECK(rc::check([] {
    const std::string time = std::to_string(*rc::gen::resize(
        100, rc::gen::inRange<std::int64_t>(-60'000'000'000'000'000, 250'000'000'000'000'000)));
    base::Buffer text;
    RC_ASSERT(encode_alone(spec_of(Type::string, "us@America/St_Johns", Type::datetime), time, text)
                  .empty());
    const std::string_view iso = text.view().substr(text.size() > 32 ? 2 : 1);
    RC_ASSERT(stored(spec_of(Type::integer, ">us", Type::datetime), iso) ==
              stored(spec_of(Type::integer), time));
  }));
}

}  // namespace
}  // namespace ttbulk::value
