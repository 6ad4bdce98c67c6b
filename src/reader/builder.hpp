#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ttbulk/reader/record.hpp"

namespace ttbulk::reader {

// Which records count as empty, and are passed over.
enum class Emptiness : std::uint8_t {
  never,
  no_bytes,
  // Nothing but delimiters and spaces.
  no_values,
};

// What holds for the records of a file, whatever its format.
struct Rules {
  std::size_t max_record_bytes = 0;
  std::string comment;
  bool trim = false;
  Emptiness emptiness = Emptiness::no_bytes;
  // The number of cells that each record must have, or 0, and the line that set it.
  std::uint32_t width = 0;
  std::uint64_t width_line = 0;
  // Columns to take out, in order. A record with a value in one is a fault.
  std::vector<std::uint32_t> empty_columns;
  // If not 0, empty cells at a record's end are then dropped until this many are left.
  std::uint32_t kept_width = 0;
};

// How much one chunk may hold. The last record may overshoot `bytes`.
struct Quota {
  std::size_t records;
  std::size_t bytes;
};

// Turns what a Grammar finds in a chunk's bytes into that chunk's records.
class Builder {
 public:
  // `last` says that the file ends with these bytes. `scratch` is working space.
  Builder(RecordChunk& chunk, base::Buffer& scratch, const Rules& rules, std::uint64_t line,
          bool last, Quota quota);

  // A '\n' stands just past its end, so that the end needs no test of its own.
  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] bool last() const { return last_; }
  // Where the next record starts, and its line.
  [[nodiscard]] std::uint32_t offset() const { return offset_; }
  [[nodiscard]] std::uint64_t line() const { return line_; }
  [[nodiscard]] bool wants_more() const { return offset_ < stop_offset_ && records_left_ != 0; }
  [[nodiscard]] bool has_records() const { return !chunk_.records.empty(); }
  [[nodiscard]] bool at_comment() const {
    return !rules_.comment.empty() && text_.substr(offset_).starts_with(rules_.comment);
  }

  [[gnu::always_inline]] void add_cell(std::uint32_t begin, std::uint32_t end, Cell::Kind kind) {
    if (next_cell_ == cells_end_) [[unlikely]] {
      make_room_for_cells();
    }
    *next_cell_++ = {begin, end - begin, kind};
  }

  // Text that differs from the file's is appended piece by piece, to lie from one rewritten_end()
  // to the next.
  void rewrite(std::string_view piece) { scratch_.append(piece); }
  [[nodiscard]] std::uint32_t rewritten_end() const {
    return static_cast<std::uint32_t>(text_.size() + scratch_.size());
  }

  // Makes the record under way a fault. The first reason stands.
  void fail(std::string_view reason);
  [[nodiscard]] bool failed() const { return !fault_.empty(); }

  // These end what starts at offset(). They return false, and the grammar must stop, if it is too
  // long or more bytes are needed to tell.
  // A record whose line ending, or the end of the text, is at `end`.
  [[nodiscard, gnu::always_inline]] bool end_record(std::uint32_t end, std::uint32_t extra_lines) {
    const std::uint32_t next = after_ending(end);
    if (next == 0) {
      return false;
    }
    // A record that failed may have no cell.
    const bool ordinary = !failed() && next_cell_ - first_cell_ == ordinary_width_ &&
                          first_cell_->size != 0 &&
                          static_cast<unsigned char>(text_[offset_]) > ' ';
    if (ordinary || inspect(end, extra_lines)) {
      push_record(extra_lines, offset_, next - offset_, next - end);
    }
    offset_ = next;
    line_ += 1 + extra_lines;
    return true;
  }
  // Likewise a line that is no record.
  [[nodiscard]] bool skip_line(std::uint32_t end);
  // A record with no line of its own, whose one cell stands in for its original bytes.
  [[nodiscard]] bool end_element(std::uint32_t end);

  // Passes over punctuation between elements.
  void skip_to(std::uint32_t offset) { offset_ = offset; }

  // Drops an unfinished record and puts the rewritten text in its place. text() is void afterwards.
  void finish();

  // Whether the record at offset() is known to be over the limit.
  [[nodiscard]] bool oversized() const { return oversized_; }
  [[nodiscard]] bool skipped_empty_rows() const { return skipped_empty_rows_; }

 private:
  // Where the next line starts, or 0 if the line that ends at `end` cannot be closed.
  [[gnu::always_inline]] std::uint32_t after_ending(std::uint32_t end) {
    if (end - offset_ > rules_.max_record_bytes) [[unlikely]] {
      oversized_ = true;
      return 0;
    }
    if (end == text_.size()) [[unlikely]] {
      return last_ ? end : 0;
    }
    if (text_[end] == '\n') {
      return end + 1;
    }
    if (end + 1 == text_.size()) [[unlikely]] {
      return last_ ? end + 1 : 0;
    }
    return text_[end + 1] == '\n' ? end + 2 : end + 1;
  }

  [[gnu::always_inline]] void push_record(std::uint32_t extra_lines, std::uint32_t offset,
                                          std::uint32_t size, std::uint32_t ending_size) {
    if (failed()) [[unlikely]] {
      push_fault();
    }
    chunk_.records.emplace_back() = {
        .line = line_,
        .extra_lines = extra_lines,
        .offset = offset,
        .size = size,
        .first_cell = static_cast<std::uint32_t>(first_cell_ - chunk_.cells.data()),
        .cell_count = static_cast<std::uint32_t>(next_cell_ - first_cell_),
        .ending_size = static_cast<std::uint8_t>(ending_size)};
    first_cell_ = next_cell_;
    --records_left_;
  }

  void push_fault();
  // Applies the rules to a record that is out of the ordinary; false if it is empty.
  bool inspect(std::uint32_t end, std::uint32_t extra_lines);
  void drop_empty_columns();
  void make_room_for_cells();
  [[nodiscard]] std::string_view text_of(const Cell& cell) const;

  RecordChunk& chunk_;
  base::Buffer& scratch_;
  const Rules& rules_;
  std::string_view text_;
  bool last_;
  std::size_t records_left_;
  std::size_t stop_offset_;
  std::uint64_t line_;
  std::uint32_t offset_ = 0;
  // The record under way, and the room after it, in the chunk's cells.
  Cell* first_cell_;
  Cell* next_cell_;
  Cell* cells_end_;
  std::string fault_;
  // Records with any other number of cells are inspected.
  std::ptrdiff_t ordinary_width_;
  bool oversized_ = false;
  bool skipped_empty_rows_ = false;
};

}  // namespace ttbulk::reader
