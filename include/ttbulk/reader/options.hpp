#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace ttbulk::reader {

struct Options {
  // Empty: by the file's name.
  std::string format;
  // Unset: a first record made only of field names is a header.
  std::optional<bool> header;
  std::optional<char> delimiter;
  char quote = '"';
  // Whether records may differ in their number of cells.
  bool ragged = false;
  std::size_t max_record_bytes = std::size_t{16} << 20U;
  // A chunk ends at about this many bytes or records, whichever comes first.
  std::size_t chunk_bytes = std::size_t{256} << 10U;
  std::size_t chunk_records = 4096;
};

// What the target suggests about the input, to recognise a header and a delimiter by.
struct Hints {
  // The space's fields, and any columns that the command line names.
  std::vector<std::string> names;
  // The command line refers to columns by name, so there must be a header.
  bool needs_header = false;
  // The numbers of columns that would fit the space by position.
  std::size_t min_columns = 1;
  std::size_t max_columns = 1;
  // Each line is one record of one cell, for a script to parse.
  bool whole_lines = false;
};

}  // namespace ttbulk::reader
