// Sources that declare their columns.
#include <fmt/core.h>

#include "catch.hpp"
#include "ttbulk/infer/draft.hpp"

namespace ttbulk::infer {
namespace {

Draft draft_of(Brief brief, std::vector<database::Column> columns, std::vector<std::string> key) {
  auto source = std::make_shared<reader::Source>();
  for (const database::Column& column : columns) {
    source->columns.push_back(column.name);
  }
  source->width = static_cast<std::uint32_t>(columns.size());
  source->declaration = {.columns = std::move(columns), .key = std::move(key)};
  Draft draft(std::move(brief));
  draft.add_file({.source = source});
  return draft;
}

// Of a table with the key (b, at), with each slot's place in the key after a #.
std::string outline(Brief brief) {
  const Draft draft = draft_of(std::move(brief),
                               {{.name = "at", .type = "datetime", .nullable = false},
                                {.name = "b", .type = "decimal", .nullable = false},
                                {.name = "bucket_id", .type = "any", .format = "json"}},
                               {"b", "at"});
  CHECK(!draft.is_open());
  std::string text;
  for (const Slot& slot : draft.slots()) {
    text += fmt::format("{}:{}{}{} ", slot.name, schema::type_name(slot.type.value()),
                        slot.nullable.value() ? "?" : "",
                        slot.key_part ? fmt::format("#{}", *slot.key_part) : "");
  }
  return text;
}

TEST_CASE("a declaration settles types, nulls and key without a row") {
  const schema::Space recent{.server = {3, 3}};
  CHECK(outline({recent}) == "at:datetime#1 b:decimal#0 bucket_id:any? ");
  CHECK(outline({.space = {.server = {2, 6}}, .sharded = true}) ==
        "at:string#1 b:decimal#0 source_bucket_id:any? ");
  CHECK(outline({.space = recent, .convert = {.fields = {"b:string"}, .set = {"n=1"}}}) ==
        "at:datetime#1 b:string#0 bucket_id:any? n:unsigned ");
}

TEST_CASE("a part of a declared key is no key") {
  CHECK(outline({.space = {.server = {3, 3}}, .convert = {.match = "x=b"}}) == "x:decimal ");
}

TEST_CASE("a column with no declared type is inferred from its rows") {
  CHECK(draft_of({}, {{.name = "a"}}, {"a"}).is_open());
}

}  // namespace
}  // namespace ttbulk::infer
