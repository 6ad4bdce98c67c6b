#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "reader/builder.hpp"
#include "reader/marks.hpp"
#include "ttbulk/reader/options.hpp"

namespace ttbulk::reader {

// How one format's text divides into records and cells.
class Grammar {
 public:
  virtual ~Grammar() = default;

  // Adds records for as long as `out` wants more and the text has whole ones. The next call starts
  // where the last whole one ended.
  virtual void split(Builder& out) = 0;

  // Called after the last record. Throws if the file may not end there.
  virtual void check_end() const {}
};

// `quote` is 0 for none. With `trim`, spaces may stand outside the quotes.
[[nodiscard]] std::unique_ptr<Grammar> csv_grammar(char delimiter, char quote, bool trim);

enum class Escapes : std::uint8_t { postgres, mysql };
// MySQL leaves a CR in a value as it is, so one ends a line only where `cr_ends_lines`.
[[nodiscard]] std::unique_ptr<Grammar> escaped_grammar(Escapes escapes, char delimiter,
                                                       bool cr_ends_lines);

// Each line is one cell.
[[nodiscard]] std::unique_ptr<Grammar> line_grammar();

struct FixedColumn {
  // Empty unless a layout file gave one.
  std::string name;
  // In characters, counted from 0.
  std::uint32_t start;
  std::uint32_t length;
};
// From --columns or --layout. Throws base::UsageError.
[[nodiscard]] std::vector<FixedColumn> fixed_columns(const Options& options);
[[nodiscard]] std::unique_ptr<Grammar> fixed_grammar(std::vector<FixedColumn> columns);

// The elements of one JSON array if `bracketed`, and otherwise values that follow one another.
[[nodiscard]] std::unique_ptr<Grammar> json_grammar(bool bracketed, std::string file_name);

// The first CR or LF from `from` on, or the end of the text. Both must be among the marks.
[[gnu::always_inline]] inline std::uint32_t find_line_end(Marks& marks, const char* text,
                                                          std::uint32_t from) {
  std::uint32_t at = marks.next_from(from);
  while (text[at] != '\n' && text[at] != '\r') {
    at = marks.next();
  }
  return at;
}

// Calls `split_record` at the start of each line that is no comment, until it returns false.
template <typename SplitRecord>
void split_lines(Builder& out, Scanner& scanner, const SplitRecord& split_record) {
  Marks marks(scanner, out.text());
  while (out.wants_more() &&
         (out.at_comment() ? out.skip_line(find_line_end(marks, out.text().data(), out.offset()))
                           : split_record(marks))) {
  }
}

}  // namespace ttbulk::reader
