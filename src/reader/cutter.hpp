#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "reader/grammar.hpp"
#include "ttbulk/io/lookahead.hpp"

namespace ttbulk::reader {

// The first records of a file under some grammar, for deciding how to read it.
struct Sample {
  RecordChunk chunk;
  // The file ends with its bytes.
  bool last = false;
  // How many of the chunk's bytes are the file's own.
  std::size_t file_bytes = 0;
  std::uint64_t line = 1;
  Rules rules;

  // The same bytes under another grammar.
  void split_again(Grammar& grammar);
};

// Cuts one file's text into chunks of whole records.
class Cutter {
 public:
  Cutter(std::unique_ptr<io::Lookahead> text, std::string file_name);

  // Refills `chunk` with at least one record; false at the end of the file.
  bool cut(Grammar& grammar, const Rules& rules, Quota quota, RecordChunk& chunk);

  // The next bytes, without taking them. A pipe gets a moment to deliver them.
  [[nodiscard]] std::string_view top();
  // The next records, without taking them. `grammar` keeps no state.
  [[nodiscard]] Sample sample(Grammar& grammar, const Rules& rules);
  // Takes the last sample's bytes up to the end of one of its records.
  void skip_through(const Record& record);

  // The line on which the next record starts, or its number in a JSON array.
  [[nodiscard]] std::uint64_t line() const { return line_; }
  void count_elements() {
    line_ = 1;
    unit_ = "element";
  }
  // From here on, a record's line is its number, however many lines it runs over.
  void count_rows() {
    line_ = 1;
    unit_ = kRow;
  }
  [[nodiscard]] bool skipped_empty_rows() const { return skipped_empty_rows_; }

 private:
  static constexpr std::string_view kRow = "row";

  struct Cut {
    std::size_t file_bytes;
    std::size_t used_bytes;
    std::uint64_t next_line;
    bool last;
  };

  // Reads and splits until there is a record or the file ends. Lines that held none are gone.
  Cut find_records(Grammar& grammar, const Rules& rules, Quota quota, std::size_t first_read,
                   RecordChunk& chunk);
  void read_more(base::Buffer& bytes, std::size_t count);
  [[noreturn]] void throw_oversized(const Rules& rules, std::string_view record) const;

  std::unique_ptr<io::Lookahead> text_;
  std::string file_name_;
  base::Buffer scratch_;
  std::uint64_t line_ = 1;
  // What line_ counts.
  std::string_view unit_ = "line";
  // The size of a recent record, so that little more is read than a chunk's quota of them.
  std::size_t record_bytes_ = 64;
  bool skipped_empty_rows_ = false;
};

}  // namespace ttbulk::reader
