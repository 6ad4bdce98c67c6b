#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ttbulk/base/buffer.hpp"
#include "ttbulk/base/origin.hpp"
#include "ttbulk/database/table.hpp"

namespace ttbulk::reader {

struct RecordChunk;

// A record with more is a fault.
inline constexpr std::size_t kMaxCells = 65536;

enum class Shape : std::uint8_t {
  // A cell per column.
  columns,
  // One cell, holding a JSON object or array.
  json,
  // One cell, holding a msgpack array.
  msgpack,
};

// What was learned from the top of one file. It does not change afterwards.
struct Source {
  base::Origin origin;
  Shape shape = Shape::columns;
  // The header's names; empty without a header.
  std::vector<std::string> columns;
  // The columns' types and key, where the source is a database.
  std::optional<database::Declaration> declaration;
  // The number of cells in the header, or else in the first record that has no fault. It is set by
  // the time that record is handed out.
  std::uint32_t width = 0;
  // Records may differ from that.
  bool ragged = false;
  // 0 where the format has none.
  char delimiter = 0;
  // The format marks nulls itself, so an empty cell is an empty string.
  bool marks_nulls = false;
  // Reads this file's records once more from the top, silently, for as long as `visit` returns
  // true. Empty for a stream that cannot be read again.
  std::function<void(const std::function<bool(const RecordChunk&)>& visit)> rescan;
};

struct Cell {
  enum class Kind : std::uint8_t { bare, quoted, null };

  // The text, with quotes and escapes resolved, in RecordChunk::bytes.
  std::uint32_t offset;
  std::uint32_t size;
  Kind kind;
};

struct Record {
  // The 1-based physical line on which it starts. In a JSON array or a database, its number.
  std::uint64_t line;
  // How many further lines it runs over.
  std::uint32_t extra_lines;
  // The original bytes in RecordChunk::bytes, the last `ending_size` of them its line ending.
  std::uint32_t offset;
  std::uint32_t size;
  std::uint32_t first_cell;
  std::uint32_t cell_count;
  std::uint8_t ending_size;
};

// A record that could not be split into cells.
struct ParseFault {
  std::uint32_t record;
  std::string reason;
};

// Consecutive data records of one file. Headers, comments and empty rows are not records.
struct RecordChunk {
  std::shared_ptr<const Source> source;
  base::Buffer bytes;
  std::vector<Record> records;
  std::vector<Cell> cells;
  // In record order.
  std::vector<ParseFault> faults;

  [[nodiscard]] std::string_view original(const Record& record) const {
    return {bytes.data() + record.offset, record.size};
  }
  [[nodiscard]] std::span<const Cell> cells_of(const Record& record) const {
    return {cells.data() + record.first_cell, record.cell_count};
  }
  [[nodiscard]] std::string_view text(const Cell& cell) const {
    return {bytes.data() + cell.offset, cell.size};
  }
};

}  // namespace ttbulk::reader
