#include "postgres/harness.hpp"

namespace ttbulk::test {
namespace {

// One SQL value and what the space must hold, or else the start of why its row is rejected.
struct Sample {
  std::string sql;
  std::string stored;
  std::string refusal;
};

void expect_carried(const std::string& type, const std::string& field,
                    const std::vector<Sample>& samples, Here here = Here::current()) {
  INFO(type << " into " << field);
  const Transfer transfer({.fields = fmt::format("id:unsigned v:{}?", field)});
  std::string values = fmt::format("(0, null::{})", type);
  Strings rows{"[0,null]"};
  Strings refusals;
  int id = 0;
  for (const Sample& sample : samples) {
    values += fmt::format(", ({}, ({})::{})", ++id, sample.sql, type);
    if (sample.refusal.empty()) {
      rows.push_back(fmt::format("[{},{}]", id, sample.stored));
    } else {
      refusals.push_back(sample.refusal);
    }
  }
  postgres().sql(fmt::format("create table {} (id, v) as values {}", transfer.space, values));
  // A query keeps the role's time zone, and a table does not.
  for (const Strings& source :
       {Strings{"--table", transfer.space}, Strings{"--query", "table " + transfer.space}}) {
    transfer.on_masters("space:truncate()");
    expect(transfer.run(source + Strings{"--on-error=skip"}),
           {.exit = refusals.empty() ? 0 : 3,
            .imported = static_cast<long>(rows.size()),
            .errors = static_cast<long>(refusals.size())},
           here);
    expect_equal(transfer.rows(), rows, here);
  }
  if (!refusals.empty()) {
    expect_within(transfer.dir.read("import.log"), refusals, here);
  }
}

// The msgpack of one value in a field of type `any`, in hexadecimal.
std::string packed(const std::string& value) {
  const Transfer transfer({.fields = "id:unsigned v:any"});
  expect(transfer.query(fmt::format("select 1 as id, {} as v", value)), {.imported = 1});
  return transfer.deployment.master().eval(fmt::format(
      "return require('msgpack').encode(box.space.{}:get(1)):sub(3):hex()", transfer.space));
}

POSTGRES_CASE("text stays as it is, and null is not empty") {
  expect_carried("text", "string",
                 {{"''", R"("")"},
                  {"' a '", R"(" a ")"},
                  {"'NULL'", R"("NULL")"},
                  {R"('\.')", R"("\\.")"},
                  {R"(E'a,"b"\r\n\tc')", R"("a,\"b\"\r\n\tc")"},
                  {"'щ€😀'", R"("щ€😀")"}});
  expect_carried("text", "integer", {{"'7'", "7"}, {"''", "", "expected a whole number"}});
  expect_carried("text", "number", {{"'1.234'", "1.234"}, {"'1,5'", "", "expected a number"}});
}

POSTGRES_CASE("numbers keep every digit, or reject their row") {
  expect_carried("int8", "any", {{"'-9223372036854775808'", "-9223372036854775808"}});
  expect_carried("numeric", "decimal",
                 {{"2.50", "2.50"},
                  {"1.234", "1.234"},
                  {std::string(38, '9'), std::string(38, '9')},
                  {"1e80", "", "digits"},
                  {"'NaN'", "", "NaN"},
                  {"'-Infinity'", "", "Infinity"}});
  expect_carried("numeric", "string", {{"'NaN'", R"("NaN")"}});
  expect_carried("float8", "double",
                 {{"0.1::float8 + 0.2", "0.30000000000000004"},
                  {"1.7976931348623157e308", "1.7976931348623157e+308"},
                  {"'-Infinity'", "-inf"},
                  {"'-0'", "-0"}});
  expect_carried("float4", "any", {{"0.1", "0.1"}, {"'NaN'", "nan"}});
  expect_carried("money", "any", {{"-1234567.89", "-1234567.89"}});
  expect_carried("bool", "scalar", {{"true", "true"}, {"false", "false"}});
  CHECK(packed("1::float8") == "cb3ff0000000000000");
  CHECK(packed("1.0::numeric") == "c7030101010c");
}

POSTGRES_CASE("dates are ISO 8601 in UTC") {
  expect_carried("timestamptz", "string",
                 {{"'2021-12-31 22:30:00.000001+00'", R"("2021-12-31T22:30:00.000001Z")"},
                  {"'1800-02-28 23:00:00+00'", R"("1800-02-28T23:00:00Z")"},
                  {"'0001-12-31 23:00:00+00 BC'", R"("0000-12-31T23:00:00Z")"},
                  {"'0045-02-29 23:00:00+00 BC'", R"("-0044-02-29T23:00:00Z")"},
                  {"'294276-01-01 00:00:00.5+00'", R"("+294276-01-01T00:00:00.5Z")"},
                  {"'-infinity'", R"("-infinity")"}});
  expect_carried("timestamp", "string", {{"'2021-03-04 05:06'", R"("2021-03-04T05:06:00")"}});
  expect_carried("date", "string",
                 {{"'2021-03-04'", R"("2021-03-04")"}, {"'0044-03-15 BC'", R"("-0043-03-15")"}});
  expect_carried("timestamptz", "integer",
                 {{"'2021-06-15 09:30+00'", "1623749400"},
                  {"'0001-01-01 00:00+00 BC'", "-62167219200"},
                  {"'0002-01-01 00:00+00 BC'", "-62198755200"},
                  {"'10000-01-01 00:00+00'", "253402300800"},
                  {"'infinity'", "", "infinity"}});
  expect_carried("timetz", "any", {{"'24:00+05:30'", R"("24:00:00+05:30")"}});
  expect_carried("interval", "string", {{"'1 year -3 days -0.5 s'", R"("P1Y-3DT-0.5S")"}});
  if (Transfer().has_datetime()) {
    expect_carried("timestamptz", "any",
                   {{"'2021-06-15 09:30:00.25+02'", R"("2021-06-15T07:30:00.250Z")"}});
    expect_carried("interval", "any",
                   {{"'1 year -3 days 2 hours'", R"("+1 years, -3 days, 2 hours")"}});
  } else {
    expect_carried("date", "any", {{"'2021-03-04'", R"("2021-03-04")"}});
  }
}

POSTGRES_CASE("--timezone places only times that have no zone") {
  const Transfer transfer({.fields = "id:unsigned local:integer instant:integer"});
  expect(transfer.query("select 1 as id, timestamp '1970-01-01 03:00' as local,"
                        " timestamptz '1970-01-01 03:00+00' as instant",
                        {"--timezone=+03:00", "--fields=instant:date:>ms"}),
         {.imported = 1});
  expect_equal(transfer.rows(), {"[1,0,10800000]"});
}

POSTGRES_CASE("binary and UUIDs keep their types") {
  CHECK(packed("decode('00ff2c220a0d5c', 'hex')") == "c40700ff2c220a0d5c");
  CHECK(packed("''::bytea") == "c400");
  CHECK(packed("array[decode('00ff', 'hex'), '', null]") == "93c40200ffc400c0");
  const std::string uuid = "'f6423bdf-b49e-4913-b361-0740c9702e4b'::uuid";
  CHECK(packed(uuid) == "d802f6423bdfb49e4913b3610740c9702e4b");
  CHECK(packed(fmt::format("array[{}]", uuid)) == "91d802f6423bdfb49e4913b3610740c9702e4b");
}

POSTGRES_CASE("JSON is stored as what it says") {
  expect_carried("jsonb", "any",
                 {{R"('{"a": [1, null, "x"], "b": 12345678901234567890.5}')",
                   R"({"a":[1,null,"x"],"b":12345678901234567890.5})"},
                  {R"('{"$oid": "x"}')", R"({"$oid":"x"})"},
                  {R"('"null"')", R"("null")"},
                  {"'5'", "5"},
                  {"'null'", "", "JSON's null"}});
  expect_carried("json", "any",
                 {{R"(E'\n 5 ')", "5"},
                  {R"(E'\nnull\n')", "", "JSON's null"},
                  {R"('{"a":1,"a":2}')", "", "repeated"}});
  expect_carried("json", "string", {{"'null'", R"("null")"}, {"'[1,  2]'", R"("[1,  2]")"}});
  expect_carried("jsonb", "map", {{R"('{"$date": 1}')", R"({"$date":1})"}, {"'[]'", "", "array"}});
}

POSTGRES_CASE("arrays keep their shape and their elements' types") {
  expect_carried("int[]", "array",
                 {{"'{}'", "[]"},
                  {"'{{1,2},{null,-4}}'", "[[1,2],[null,-4]]"},
                  {"'[0:1]={1,2}'", "", "does not start at 1"}});
  expect_carried("text[]", "any",
                 {{R"(array['', 'NULL', null, 'a,"b"{\}', E'\n', ' щ', '1'])",
                   R"(["","NULL",null,"a,\"b\"{\\}","\n"," щ","1"])"}});
  expect_carried("numeric[]", "array", {{"'{2.50}'", "[2.50]"}, {"'{NaN}'", "", "NaN"}});
  expect_carried("float8[]", "array", {{"'{0.1,Infinity}'", "[0.1,inf]"}});
  expect_carried("bool[]", "array", {{"'{t,f}'", "[true,false]"}});
  expect_carried("money[]", "array", {{"'{1000.50}'", "[1000.50]"}});
  expect_carried("timestamptz[]", "array",
                 {{R"('{"2021-06-15 09:30+02"}')", R"(["2021-06-15T07:30:00Z"])"}});
  expect_carried("box[]", "array",
                 {{"'{(1,1),(0,0);(2,2),(0,0)}'", R"-(["(1,1),(0,0)","(2,2),(0,0)"])-"}});
  expect_carried("jsonb[]", "array",
                 {{R"(array['{"$oid": "x"}', null, '[]'])", R"([{"$oid":"x"},null,[]])"},
                  {"array['null']", "", "JSON's null"}});
}

POSTGRES_CASE("a domain is its base type, and any other type its text") {
  postgres().sql(
      "create domain price as money; create domain pair as int[]; create type mood as enum "
      "('ok', '1'); create type spot as (x int, label text)");
  expect_carried("price", "any", {{"1000", "1000.00"}});
  expect_carried("price[]", "any", {{"'{1000}'", "[1000.00]"}});
  expect_carried("pair[]", "any", {{R"('{"{1,2}","{3}"}')", "[[1,2],[3]]"}});
  expect_carried("mood[]", "any", {{"'{ok,1}'", R"(["ok","1"])"}});
  expect_carried("spot", "any", {{"1, 'a b'", R"-("(1,\"a b\")")-"}});
  expect_carried("int2vector", "any", {{"'1 2'", R"("1 2")"}});
}

POSTGRES_CASE("--timezone also holds inside an array") {
  const Transfer transfer({.fields = "id:unsigned v:array"});
  expect(transfer.query("select 1 as id, array[timestamp '2021-06-15 09:30'] as v",
                        {"--timezone=+03:00"}),
         {.imported = 1});
  expect_within(transfer.rows().at(0), {"2021-06-15T09:30:00+03"});
}

POSTGRES_CASE("JSON in the error file stays a database's own") {
  const SpaceSpec spec{.fields = "id:unsigned v:map"};
  const Transfer twice(spec);
  expect(
      twice.query(R"(select 1 as id, jsonb '{"a": {"$oid": "x"}}' as v from (values (1), (2)) t)"),
      {.exit = 3, .imported = 1, .errors = 1});
  const Scenario mended(Route::box, spec);
  expect(mended.import(twice.dir.read("error.csv")), {.imported = 1});
  expect_equal(mended.rows(), {R"([1,{"a":{"$oid":"x"}}])"});
}

POSTGRES_CASE("bytes that are not UTF-8 cost only their row") {
  postgres().sql("create database raw encoding SQL_ASCII template template0");
  postgres().sql(R"(create table t (id, v) as values (1, E'\xff'), (2, E'\xd1\x89'))", "raw");
  Transfer transfer;
  transfer.input = postgres().url("test", "raw");
  expect(transfer.query("table t"), {.exit = 3, .imported = 1, .errors = 1, .says = {"UTF-8"}});
  expect_equal(transfer.rows(), {R"([2,"щ"])"});
}

POSTGRES_CASE("the error file imports as it is, to the same tuples") {
  const std::string select =
      "select 1 as id, '' as empty, null::text as nothing, decode('00ff2c0a', 'hex') as bytes,"
      " array[2.50] as prices, true as ok, jsonb '{\"a\": 1}' as doc,"
      " timestamptz '2021-06-15 09:30+02' as at";
  const std::string typed = fmt::format(
      "id:unsigned empty:string? nothing:string? bytes:varbinary prices:array ok:boolean doc:map "
      "at:{}",
      Transfer().has_datetime() ? "datetime" : "string");
  const std::string open =
      "id:unsigned empty:any nothing:any bytes:any prices:any ok:scalar doc:any at:any";
  const SpaceSpec spec{.fields = Strings{typed, open, ""}.at(GENERATE(0U, 1U, 2U))};
  const Transfer direct(spec);
  expect(direct.query(select), {.imported = 1});
  expect(direct.query(select), {.exit = 3, .errors = 1, .says = {"duplicate"}});
  const Scenario mended(Route::box, spec);
  const std::string errors = direct.dir.read("error.csv");
  CHECK(errors.starts_with("ttbulk_types=integer? string?"));
  expect(mended.import(errors), {.imported = 1});
  expect_equal(mended.deployment.packed_rows(mended.space),
               direct.deployment.packed_rows(direct.space));
}

}  // namespace
}  // namespace ttbulk::test
