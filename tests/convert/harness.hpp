#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ttbulk/convert/converter.hpp"

namespace ttbulk::test {

// "id:unsigned name:string? at:datetime!": `?` marks a nullable field, `!` one with a default.
// A field named bucket_id makes the space sharded.
schema::Space space_of(std::string_view fields);

// A file as the converter sees it. `|` ends a cell and a cell in double quotes is a quoted one.
struct Table {
  std::string header;
  std::vector<std::string> rows;
  char delimiter = ',';
  std::size_t chunk_records = 100;
  bool stream = false;
};

// Each record's tuple as JSON, or "! " and its reason, or "dropped".
std::vector<std::string> convert_table(convert::Converter& converter, const Table& table);

// The same on one line, or "refused: " or "usage: " and the error.
std::string outcome(const schema::Space& space, const convert::Options& options,
                    const Table& table);

// Whether `text` is `pattern`, in which `*` stands for any text.
bool fits(const std::string& text, const std::string& pattern);

struct Case {
  std::string fields;
  convert::Options options;
  Table table;
  std::string expected;
};

// Checks that each outcome fits what is expected.
void check(const std::vector<Case>& cases);

}  // namespace ttbulk::test
