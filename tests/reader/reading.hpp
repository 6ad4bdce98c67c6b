#pragma once

#include <stdlib.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "ttbulk/base/error.hpp"
#include "ttbulk/reader/input.hpp"

namespace ttbulk::test {

// Files that last as long as a test.
class Files {
 public:
  Files() {
    std::string pattern = std::filesystem::temp_directory_path() / "ttbulk-reader-XXXXXX";
    root_ = ::mkdtemp(pattern.data());
  }
  ~Files() { std::filesystem::remove_all(root_); }

  [[nodiscard]] std::string path(const std::string& name = "") const { return root_ / name; }

  std::string write(const std::string& name, const std::string& bytes) const {
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
  }

 private:
  std::filesystem::path root_;
};

struct Row {
  std::uint64_t line = 0;
  std::uint32_t extra_lines = 0;
  std::string original;
  std::size_t ending_size = 0;
  // A quoted cell starts with a quote, and a null is "\N".
  std::vector<std::string> cells;
  std::string fault;

  bool operator==(const Row&) const = default;
};

struct Reading {
  std::vector<Row> rows;
  std::shared_ptr<const reader::Source> source;
  std::string error;
};

inline void append_rows(const reader::RecordChunk& chunk, std::vector<Row>& rows) {
  const std::size_t first = rows.size();
  for (const reader::Record& record : chunk.records) {
    Row row{record.line, record.extra_lines, std::string(chunk.original(record)),
            record.ending_size};
    for (const reader::Cell& cell : chunk.cells_of(record)) {
      const char* mark = cell.kind == reader::Cell::Kind::quoted ? "\"" : "";
      row.cells.push_back(
          cell.kind == reader::Cell::Kind::null ? "\\N" : mark + std::string(chunk.text(cell)));
    }
    rows.push_back(std::move(row));
  }
  for (const reader::ParseFault& fault : chunk.faults) {
    rows[first + fault.record].fault = fault.reason;
  }
}

inline Reading read_all(const std::vector<std::string>& names, const reader::Options& options,
                        const reader::Hints& hints) {
  Reading reading;
  try {
    reader::Input input(names, options, hints, {});
    for (reader::RecordChunk chunk; input.next(chunk);) {
      reading.source = chunk.source;
      append_rows(chunk, reading.rows);
    }
  } catch (const base::Error& error) {
    reading.error = error.what();
  }
  return reading;
}

// "{id|v} 2:1|a 3:!": the header, then each record's line and cells, or "!" for a fault.
inline std::string sketch(const Reading& reading) {
  const auto joined = [](const std::vector<std::string>& cells) {
    std::string text;
    for (const std::string& cell : cells) {
      text += (&cell == cells.data() ? "" : "|") + cell;
    }
    return text;
  };
  std::string text;
  if (reading.source && !reading.source->columns.empty()) {
    text = "{" + joined(reading.source->columns) + "}";
  }
  for (const Row& row : reading.rows) {
    text += (text.empty() ? "" : " ") + std::to_string(row.line) + ":" +
            (row.fault.empty() ? joined(row.cells) : "!");
  }
  return text;
}

}  // namespace ttbulk::test
