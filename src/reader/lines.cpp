#include <simdjson.h>

#include <algorithm>
#include <utility>

#include "reader/grammar.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::reader {
namespace {

// Formats in which every line is a record.
class Lines : public Grammar {
 public:
  void split(Builder& out) final {
    split_lines(out, scanner_, [&](Marks& marks) {
      const std::uint32_t end = marks.next_from(out.offset());
      add_cells(out, out.offset(), end);
      return out.end_record(end, 0);
    });
  }

 private:
  virtual void add_cells(Builder& out, std::uint32_t begin, std::uint32_t end) {
    out.add_cell(begin, end, Cell::Kind::bare);
  }

  Scanner scanner_{"\n\r"};
};

class FixedWidth final : public Lines {
 public:
  explicit FixedWidth(std::vector<FixedColumn> columns) : columns_(std::move(columns)) {
    for (const FixedColumn& column : columns_) {
      characters_ = std::max(characters_, column.start + column.length);
    }
  }

 private:
  void add_cells(Builder& out, std::uint32_t begin, std::uint32_t end) override {
    const char* const text = out.text().data();
    const std::string_view line(text + begin, text + end);
    const bool ascii = is_ascii(line);
    if (!ascii) {
      find_characters(text, begin, end);
      if (!simdjson::validate_utf8(line)) {
        out.fail("the line is not UTF-8, so its columns cannot be found; pass --encoding");
      }
    }
    const auto offset_of = [&](std::uint32_t character) {
      if (ascii) {
        return std::min(begin + character, end);
      }
      return character < starts_.size() ? starts_[character] : end;
    };
    for (const FixedColumn& column : columns_) {
      const std::string_view value = base::trimmed(
          {text + offset_of(column.start), text + offset_of(column.start + column.length)});
      out.add_cell(static_cast<std::uint32_t>(value.begin() - text),
                   static_cast<std::uint32_t>(value.end() - text), Cell::Kind::bare);
    }
  }

  static bool is_ascii(std::string_view line) {
    std::uint64_t seen = 0;
    for (std::uint64_t word = 0; line.size() >= sizeof word; line.remove_prefix(sizeof word)) {
      std::memcpy(&word, line.data(), sizeof word);
      seen |= word;
    }
    for (const char byte : line) {
      seen |= static_cast<unsigned char>(byte);
    }
    return (seen & 0x8080808080808080) == 0;
  }

  void find_characters(const char* text, std::uint32_t begin, std::uint32_t end) {
    starts_.clear();
    for (std::uint32_t at = begin; at < end && starts_.size() <= characters_; ++at) {
      if ((static_cast<unsigned char>(text[at]) & 0xc0U) != 0x80) {
        starts_.push_back(at);
      }
    }
  }

  std::vector<FixedColumn> columns_;
  std::uint32_t characters_ = 0;
  std::vector<std::uint32_t> starts_;
};

}  // namespace

std::unique_ptr<Grammar> line_grammar() { return std::make_unique<Lines>(); }

std::unique_ptr<Grammar> fixed_grammar(std::vector<FixedColumn> columns) {
  return std::make_unique<FixedWidth>(std::move(columns));
}

}  // namespace ttbulk::reader
