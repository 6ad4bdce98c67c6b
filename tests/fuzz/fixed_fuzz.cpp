#include <fmt/format.h>

#include <algorithm>

#include "fuzz/records.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::fuzz {
namespace {

struct Column {
  std::size_t first;
  std::size_t length;
};

// The slow way: character by character.
std::vector<std::string> cells_of(std::string_view line, const std::vector<Column>& columns) {
  std::vector<std::string> cells;
  for (const Column& column : columns) {
    std::string cell;
    std::size_t position = 0;
    for (const char byte : line) {
      position += (byte & 0xc0) != 0x80 ? 1 : 0;
      if (position >= column.first && position < column.first + column.length) {
        cell += byte;
      }
    }
    cells.emplace_back(base::trimmed(cell));
  }
  return cells;
}

}  // namespace

void run(Case input) {
  reader::Options options{.format = "fixed",
                          .header = input.one_of<std::optional<bool>>({{}, false, true})};
  std::vector<Column> columns(1 + input.number(3));
  for (Column& column : columns) {
    column = {.first = 1 + input.number(80), .length = 1 + input.number(80)};
    options.columns +=
        fmt::format("{}{}+{}", options.columns.empty() ? "" : ",", column.first, column.length);
  }
  const test::Reading reading = read_in_any_chunks(input, options);
  require_every_line(input.rest(), reading, [&](std::string_view line) {
    return std::ranges::all_of(cells_of(line, columns), &std::string::empty);
  });
  for (const test::Row& row : reading.rows) {
    const std::string line = row.original.substr(0, row.original.size() - row.ending_size);
    require(!row.fault.empty() || row.cells == cells_of(line, columns),
            "cells are the characters in their columns", line);
  }
}

}  // namespace ttbulk::fuzz
