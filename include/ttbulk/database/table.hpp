#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ttbulk/io/stream.hpp"

namespace ttbulk::database {

struct Column {
  std::string name;
  // The Tarantool type that holds its values exactly, and their form, both as --fields spells them.
  std::string type;
  std::string format;
  bool nullable = true;
};

// What a database says of its rows.
struct Declaration {
  std::vector<Column> columns;
  // The primary key's columns; empty if there is none.
  std::vector<std::string> key;
};

// A table or a query's result, being read.
struct Table {
  Declaration declaration;
  // UTF-8 CSV with a header, in which a bare empty cell is null and an empty line is a row.
  std::unique_ptr<io::Stream> csv;
};

}  // namespace ttbulk::database
