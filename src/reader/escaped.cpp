#include <algorithm>
#include <charconv>

#include "reader/grammar.hpp"

namespace ttbulk::reader {
namespace {

using namespace std::string_view_literals;

// The text of PostgreSQL's COPY and of MySQL's INTO OUTFILE: no quotes, and backslash escapes.
class Escaped final : public Grammar {
 public:
  Escaped(Escapes escapes, char delimiter, bool cr_ends_lines)
      : scanner_(std::string{'\n', cr_ends_lines ? '\r' : '\n', '\\', delimiter}),
        postgres_(escapes == Escapes::postgres),
        delimiter_(delimiter),
        cr_ends_lines_(cr_ends_lines) {}

  void split(Builder& out) override {
    split_lines(out, scanner_, [&](Marks& marks) { return split_record(out, marks); });
  }

 private:
  [[gnu::always_inline]] bool split_record(Builder& out, Marks& marks) const {
    const char* const text = out.text().data();
    std::uint32_t extra_lines = 0;
    for (std::uint32_t begin = out.offset();;) {
      std::uint32_t at = marks.next_from(begin);
      if (text[at] != '\\') {
        out.add_cell(begin, at, Cell::Kind::bare);
      } else {
        at = find_cell_end(out, marks, at, extra_lines);
        const std::string_view cell(text + begin, text + at);
        if (postgres_ && cell == "\\." && begin == out.offset() && text[at] != delimiter_) {
          return out.skip_line(at);
        }
        if (cell == "\\N") {
          out.add_cell(begin, begin, Cell::Kind::null);
        } else {
          add_unescaped(out, cell);
        }
      }
      if (text[at] != delimiter_) {
        return out.end_record(at, extra_lines);
      }
      begin = at + 1;
    }
  }

  [[gnu::always_inline]] std::uint32_t find_cell_end(Builder& out, Marks& marks, std::uint32_t at,
                                                     std::uint32_t& extra_lines) const {
    const std::string_view text = out.text();
    while (at < text.size() && text[at] == '\\') {
      const std::string_view rest = text.substr(at + 1);
      if (rest.empty()) {
        out.fail("the file ends with a backslash that escapes nothing");
        return at + 1;
      }
      const bool crlf = cr_ends_lines_ && rest.starts_with("\r\n");
      extra_lines += crlf || rest.front() == '\n' ? 1U : 0U;
      at = marks.next_from(at + (crlf ? 3 : 2));
    }
    return at;
  }

  // An escape says that the text is meant as it stands, as quotes do.
  void add_unescaped(Builder& out, std::string_view cell) const {
    const std::uint32_t begin = out.rewritten_end();
    for (std::size_t at = cell.find('\\'); at < cell.size() - 1; at = cell.find('\\')) {
      out.rewrite(cell.substr(0, at));
      cell.remove_prefix(at + 1);
      const char byte = take_escape(cell);
      out.rewrite({&byte, 1});
    }
    out.rewrite(cell);
    out.add_cell(begin, out.rewritten_end(), Cell::Kind::quoted);
  }

  // `rest` starts just after a backslash.
  char take_escape(std::string_view& rest) const {
    if (postgres_) {
      const bool hex = rest.front() == 'x';
      const std::string_view digits = hex ? rest.substr(1, 2) : rest.substr(0, 3);
      unsigned code = 0;
      const auto [end, error] = std::from_chars(digits.begin(), digits.end(), code, hex ? 16 : 8);
      if (error == std::errc()) {
        rest = {end, rest.end()};
        return static_cast<char>(code);
      }
    }
    const std::string_view letters = postgres_ ? "bfnrtv" : "0bnrtZ";
    const std::string_view bytes = postgres_ ? "\b\f\n\r\t\v"sv : "\0\b\n\r\t\x1a"sv;
    const char letter = rest.front();
    rest.remove_prefix(1);
    const std::size_t known = letters.find(letter);
    return known != std::string_view::npos ? bytes[known] : letter;
  }

  Scanner scanner_;
  bool postgres_;
  char delimiter_;
  bool cr_ends_lines_;
};

}  // namespace

std::unique_ptr<Grammar> escaped_grammar(Escapes escapes, char delimiter, bool cr_ends_lines) {
  return std::make_unique<Escaped>(escapes, delimiter, cr_ends_lines);
}

}  // namespace ttbulk::reader
