#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "reader/grammar.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::reader {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

// Finds where each value ends by its brackets and strings. What is inside is the converter's to
// check, so a mistake there costs one record.
class JsonValues final : public Grammar {
 public:
  JsonValues(bool bracketed, std::string file_name)
      : file_name_(std::move(file_name)), place_(bracketed ? Place::start : Place::unbracketed) {}

  void split(Builder& out) override {
    const std::string_view text = out.text();
    Marks marks(scanner_, text);
    while (out.wants_more()) {
      const auto at = static_cast<std::uint32_t>(
          std::min(text.find_first_not_of(kSpace, out.offset()), text.size()));
      out.skip_to(at);
      if (at == text.size()) {
        return;
      }
      if (take_punctuation(text[at])) {
        out.skip_to(at + 1);
      } else if (!expects_value(text[at])) {
        // The records before the mistake go first.
        if (out.has_records()) {
          return;
        }
        throw_misplaced(out);
      } else if (!split_value(out, marks)) {
        return;
      }
    }
  }

  void check_end() const override {
    if (place_ != Place::closed && place_ != Place::unbracketed) {
      throw base::Error(
          fmt::format("{} is cut short: its JSON array has no closing ]", file_name_));
    }
  }

 private:
  enum class Place : std::uint8_t { start, before_value, after_value, closed, unbracketed };

  bool take_punctuation(char byte) {
    if ((byte == '[' && place_ == Place::start) || (byte == ',' && place_ == Place::after_value)) {
      place_ = Place::before_value;
      return true;
    }
    if (byte == ']' && (place_ == Place::before_value || place_ == Place::after_value)) {
      place_ = Place::closed;
      return true;
    }
    return byte == ',' && place_ == Place::unbracketed;
  }

  [[nodiscard]] bool expects_value(char byte) const {
    return (place_ == Place::before_value || place_ == Place::unbracketed) && byte != ',' &&
           byte != '}' && byte != ']';
  }

  [[noreturn]] void throw_misplaced(const Builder& out) const {
    throw base::Error(fmt::format(
        "{} is not valid JSON: {} follows {}", file_name_,
        base::quoted(out.text().substr(out.offset(), 1)),
        place_ == Place::closed ? "the end of the array; for one record a line, pass --format jsonl"
                                : fmt::format("element {}", out.line() - 1)));
  }

  bool split_value(Builder& out, Marks& marks) {
    const std::string_view text = out.text();
    const std::uint32_t begin = out.offset();
    bool multiline = false;
    std::size_t end = std::string_view("{[\"").contains(text[begin])
                          ? find_closing(out, marks, multiline)
                          : text.find_first_of(",]}\r\n", begin);
    if (end == std::string_view::npos) {
      if (!out.last()) {
        return false;
      }
      out.fail("the file ends inside this JSON value");
      end = text.size();
    }
    if (multiline) {
      add_as_one_line(out, text.substr(begin, end - begin));
    } else {
      out.add_cell(begin, static_cast<std::uint32_t>(end), Cell::Kind::bare);
    }
    if (!out.end_element(static_cast<std::uint32_t>(end))) {
      return false;
    }
    place_ = place_ == Place::unbracketed ? place_ : Place::after_value;
    return true;
  }

  // Just past the bracket or quote that matches the one at the start of the record, or npos.
  static std::size_t find_closing(Builder& out, Marks& marks, bool& multiline) {
    const std::string_view text = out.text();
    std::size_t depth = 0;
    bool in_string = false;
    for (std::uint32_t at = marks.next_from(out.offset()); at < text.size();) {
      const char byte = text[at++];
      if (byte == '"') {
        in_string = !in_string;
      } else if (byte == '\n' || byte == '\r') {
        multiline = true;
        if (in_string) {
          out.fail("a JSON string holds a line break; write it as \\n");
        }
      } else if (byte == '\\') {
        at += in_string && at < text.size() && (text[at] == '"' || text[at] == '\\') ? 1U : 0U;
      } else if (!in_string) {
        depth = byte == '{' || byte == '[' ? depth + 1 : depth - 1;
      }
      if (depth == 0 && !in_string) {
        return at;
      }
      at = marks.next_from(at);
    }
    return std::string_view::npos;
  }

  // The success and error files are JSON Lines. A space takes each line break's place.
  static void add_as_one_line(Builder& out, std::string_view value) {
    const std::uint32_t begin = out.rewritten_end();
    while (!value.empty()) {
      const auto* line_end =
          std::ranges::find_if(value, [](char byte) { return byte == '\n' || byte == '\r'; });
      out.rewrite({value.begin(), line_end});
      value = {std::find_if(line_end, value.end(),
                            [](char byte) {
                              return byte != ' ' && byte != '\n' && byte != '\r' && byte != '\t';
                            }),
               value.end()};
      out.rewrite(value.empty() ? "" : " ");
    }
    out.add_cell(begin, out.rewritten_end(), Cell::Kind::bare);
  }

  Scanner scanner_{"\"\\{}[]\n\r"};
  std::string file_name_;
  Place place_;
};

}  // namespace

std::unique_ptr<Grammar> json_grammar(bool bracketed, std::string file_name) {
  return std::make_unique<JsonValues>(bracketed, std::move(file_name));
}

}  // namespace ttbulk::reader
