#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ttbulk/database/options.hpp"
#include "ttbulk/io/options.hpp"

namespace ttbulk::reader {

struct Options {
  // Empty: by the file's name.
  std::string format;
  // Unset: a first record made of field names, all or most of it, is a header.
  std::optional<bool> header;
  std::optional<char> delimiter;
  // 0 for none.
  char quote = '"';
  // Whether records may differ in their number of cells.
  bool ragged = false;
  // Empty: UTF-8.
  std::string encoding;
  // Lines at the top of each file.
  std::uint64_t skip_rows = 0;
  // Data records in the whole job.
  std::optional<std::uint64_t> limit;
  // Unset: only if the header and every row have a space after each delimiter.
  std::optional<bool> trim;
  // What starts a line that is no record; empty for nothing.
  std::string comment;
  // A fixed-width file's columns, as a list such as "3-5,6+4,24" or in a layout file.
  std::string columns;
  std::string layout;
  io::RemoteOptions remote;
  database::Options database;
  std::size_t max_record_bytes = std::size_t{16} << 20U;
  // A chunk ends at about this many bytes or records, whichever comes first.
  std::size_t chunk_bytes = std::size_t{256} << 10U;
  std::size_t chunk_records = 4096;
};

// Throws base::UsageError if a value is wrong, or two contradict each other.
void check(const Options& options);

// What the target suggests about the input, to recognise a header and a delimiter by.
struct Hints {
  // The space's fields, and any columns that the command line names.
  std::vector<std::string> names;
  // The command line refers to columns by name, so there must be a header.
  bool needs_header = false;
  // The command line refers to columns by number, so empty ones must keep their places.
  bool numbers_columns = false;
  // The numbers of columns that would fit the space by position.
  std::size_t min_columns = 1;
  std::size_t max_columns = 1;
  // Each line is one record of one cell, for a script to parse.
  bool whole_lines = false;
  // Some field takes values of any type.
  bool has_open_fields = false;
  // There is no space yet, so a header is recognised by how it differs from the rows.
  bool no_space = false;
  // What is assumed about the input is not said, as another reading will say it.
  bool quiet = false;
};

}  // namespace ttbulk::reader
