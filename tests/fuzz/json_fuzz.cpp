#include <simdjson.h>

#include "fuzz/records.hpp"

namespace ttbulk::fuzz {
namespace {

// Empty unless it is valid.
std::string minified(const std::string& json) {
  simdjson::dom::parser parser;
  simdjson::dom::element value;
  return parser.parse(json).get(value) == simdjson::SUCCESS ? simdjson::minify(value) : "";
}

// What is neither space nor the punctuation between records.
std::string substance(std::string text) {
  std::erase_if(text, [](char byte) { return std::string_view(" \t\r\n,[]").find(byte) < 7; });
  return text;
}

}  // namespace

void run(Case input) {
  const test::Reading reading =
      read_in_any_chunks(input, {.format = input.one_of({"json", "jsonl"}),
                                 .max_record_bytes = input.one_of<std::size_t>({1U << 20U, 40})});
  const std::string text(input.rest());
  if (!is_plain(text) || !reading.error.empty()) {
    return;
  }
  std::string records;
  for (const test::Row& row : reading.rows) {
    records += (records.empty() ? "" : ",") + row.original;
  }
  require(substance(records) == substance(text), "every byte is in a record", records);

  // One line may also be an array that is one record.
  const std::string whole = minified(text);
  require(whole.empty() || whole == minified("[" + records + "]") || whole == minified(records),
          "the records of a valid document are its elements", records);
}

}  // namespace ttbulk::fuzz
