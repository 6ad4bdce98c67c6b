#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "reader/file_reader.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/unpacker.hpp"

namespace ttbulk::reader {
namespace {

// Arrays, back to back. Nothing marks where one starts, so no record can follow a broken one.
class PackedArrays final : public Grammar {
 public:
  explicit PackedArrays(std::string file_name) : file_name_(std::move(file_name)) {}

  void split(Builder& out) override {
    while (out.wants_more()) {
      std::string_view rest = out.text().substr(out.offset());
      const auto marker = static_cast<unsigned char>(rest.front());
      const bool array = (marker & 0xf0U) == 0x90 || marker == 0xdc || marker == 0xdd;
      const std::size_t size = array ? base::take_value(rest).size() : 0;
      if (size == 0) {
        const bool invalid = !array || rest.starts_with('\xc1');
        // The records before the mistake go first.
        if (out.has_records() || !(invalid || out.last())) {
          return;
        }
        throw base::Error(fmt::format("record {} of {} {}", out.line(), file_name_,
                                      invalid ? "is no msgpack array" : "is cut short"));
      }
      const auto end = static_cast<std::uint32_t>(out.offset() + size);
      out.add_cell(out.offset(), end, Cell::Kind::bare);
      if (!out.end_element(end)) {
        return;
      }
    }
  }

 private:
  std::string file_name_;
};

}  // namespace

void FileReader::open_msgpack() {
  if (options_.skip_rows != 0 || !options_.encoding.empty()) {
    throw base::UsageError("--skip-rows and --encoding are for text, not msgpack");
  }
  source_->shape = Shape::msgpack;
  source_->origin.line_ending.clear();
  grammar_ = std::make_unique<PackedArrays>(shown_name_);
  cutter_.count_elements();
  const Sample sample = cutter_.sample(*grammar_, rules_);
  if (sample.chunk.records.empty()) {
    return;
  }
  const Record& first = sample.chunk.records.front();
  std::vector<std::string_view> values;
  base::split_array(sample.chunk.original(first), values);
  std::vector<std::string> names;
  bool all_known = !values.empty();
  for (const std::string_view value : values) {
    const base::Token token = base::first_token(value);
    if (token.kind == base::Token::Kind::string) {
      names.emplace_back(token.data);
    }
    all_known = all_known && token.kind == base::Token::Kind::string &&
                std::ranges::contains(hints_.names, token.data);
  }
  if (!options_.header.value_or(all_known || hints_.needs_header)) {
    return;
  }
  if (names.size() != values.size()) {
    throw base::Error(
        fmt::format("the first record of {} is no header: expected only strings", shown_name_));
  }
  source_->width = static_cast<std::uint32_t>(names.size());
  source_->columns = std::move(names);
  source_->origin.header = sample.chunk.original(first);
  cutter_.skip_through(first);
}

}  // namespace ttbulk::reader
