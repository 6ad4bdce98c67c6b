#include <fmt/core.h>

#include "reader/grammar.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::reader {
namespace {

// RFC 4180, where a quote is special only at the start of a cell.
class Csv final : public Grammar {
 public:
  Csv(char delimiter, char quote, bool trim)
      : scanner_(std::string{'\n', '\r', delimiter, quote != 0 ? quote : delimiter}),
        delimiter_(delimiter),
        quote_(quote),
        trim_(trim) {}

  void split(Builder& out) override {
    split_lines(out, scanner_, [&](Marks& marks) { return split_record(out, marks); });
  }

 private:
  [[gnu::always_inline]] bool split_record(Builder& out, Marks& marks) const {
    const char* const text = out.text().data();
    const char delimiter = delimiter_;
    std::uint32_t begin = out.offset();
    std::uint32_t extra_lines = 0;
    for (std::uint32_t at = marks.next_from(begin);; begin = at + 1, at = marks.next()) {
      if (text[at] == delimiter) {
        out.add_cell(begin, at, Cell::Kind::bare);
        continue;
      }
      if (text[at] != quote_) {
        out.add_cell(begin, at, Cell::Kind::bare);
      } else if (at == begin || is_padding(out, begin, at)) {
        at = split_quoted(out, marks, at + 1, extra_lines);
      } else {
        at = skip_quotes(marks, text, at);
        out.add_cell(begin, at, Cell::Kind::bare);
      }
      if (text[at] != delimiter) {
        return out.end_record(at, extra_lines);
      }
    }
  }

  // Adds the quoted cell whose text starts at `begin`, and returns where what follows it starts.
  [[gnu::always_inline]] std::uint32_t split_quoted(Builder& out, Marks& marks, std::uint32_t begin,
                                                    std::uint32_t& extra_lines) const {
    const char* const text = out.text().data();
    const std::uint32_t lines_before = extra_lines;
    std::uint32_t rewritten = 0;
    for (;;) {
      const std::uint32_t at = marks.next();
      if (text[at] != quote_) {
        if (at == out.text().size()) {
          return unclosed(out, lines_before, extra_lines);
        }
        extra_lines += text[at] == '\r' || (text[at] == '\n' && text[at - 1] != '\r') ? 1U : 0U;
        continue;
      }
      const std::uint32_t after = marks.next();
      if (after == at + 1 && text[after] == quote_) {
        rewritten = rewritten != 0 ? rewritten : out.rewritten_end();
        out.rewrite({text + begin, text + after});
        begin = after + 1;
        continue;
      }
      if (rewritten == 0) {
        out.add_cell(begin, at, Cell::Kind::quoted);
      } else {
        out.rewrite({text + begin, text + at});
        out.add_cell(rewritten, out.rewritten_end(), Cell::Kind::quoted);
      }
      if (after == at + 1) [[likely]] {
        return after;
      }
      const std::uint32_t end = skip_quotes(marks, text, after);
      check_after_quote(out, at + 1, end);
      return end;
    }
  }

  [[gnu::always_inline]] std::uint32_t skip_quotes(Marks& marks, const char* text,
                                                   std::uint32_t at) const {
    while (text[at] == quote_) {
      at = marks.next();
    }
    return at;
  }

  [[nodiscard]] bool is_padding(const Builder& out, std::uint32_t begin, std::uint32_t end) const {
    return trim_ && base::trimmed(out.text().substr(begin, end - begin)).empty();
  }

  [[gnu::cold]] void check_after_quote(Builder& out, std::uint32_t begin, std::uint32_t end) const {
    if (is_padding(out, begin, end) || out.failed()) {
      return;
    }
    const std::string_view junk = out.text().substr(begin, end - begin);
    out.fail(fmt::format("{} follows a closing quote; {}", base::quoted(junk),
                         base::trimmed(junk).empty()
                             ? "--trim allows spaces there"
                             : "double each quote inside quotes, or pass --quote none"));
  }

  // Returns where the record ends: before the file's last line ending, if it has one.
  static std::uint32_t unclosed(Builder& out, std::uint32_t lines_before,
                                std::uint32_t& extra_lines) {
    std::string_view record = out.text();
    if (out.last()) {
      out.fail(
          fmt::format("the quote opened on line {} is never closed", out.line() + lines_before));
      record.remove_suffix(record.ends_with('\n') ? 1 : 0);
      record.remove_suffix(record.ends_with('\r') ? 1 : 0);
      extra_lines -= record.size() != out.text().size() ? 1U : 0U;
    }
    return static_cast<std::uint32_t>(record.size());
  }

  Scanner scanner_;
  char delimiter_;
  char quote_;
  bool trim_;
};

}  // namespace

std::unique_ptr<Grammar> csv_grammar(char delimiter, char quote, bool trim) {
  return std::make_unique<Csv>(delimiter, quote, trim);
}

}  // namespace ttbulk::reader
