#include <algorithm>
#include <utility>

#include "fuzz/harness.hpp"
#include "ttbulk/database/mysql_dump/rows.hpp"

namespace ttbulk::fuzz {
namespace {

namespace dump = database::mysql_dump;

struct Output {
  std::string csv;
  std::size_t bytes_taken = 0;
  std::uint64_t rows = 0;
  std::vector<std::uint64_t> rejected;

  bool operator==(const Output&) const = default;
};

// Offers `step` more bytes at a time.
Output transcode(const dump::RowLayout& layout, std::string_view in, std::size_t step) {
  const auto rejections = std::make_shared<database::Rejections>();
  dump::RowTranscoder transcoder(layout, rejections);
  base::Buffer csv;
  std::size_t taken = 0;
  for (std::size_t offered = 0; offered < in.size();) {
    offered += step;
    taken += transcoder.transcode(in.substr(taken, offered - taken), csv);
  }
  Output output{std::string(csv.view()), taken, transcoder.rows()};
  for (const auto& entry : rejections->take_through(output.rows)) {
    output.rejected.push_back(entry.row);
  }
  return output;
}

// Follows RFC 4180, in which an empty line is a row. Returns each row's number of cells.
std::vector<std::size_t> widths_of(std::string_view csv) {
  std::vector<std::size_t> widths;
  std::size_t cells = 1;
  bool quoted = false;
  for (const char byte : csv) {
    quoted ^= byte == '"';
    require(quoted || byte != '\r', "a CR is in quotes", csv);
    cells += !quoted && byte == ',' ? 1 : 0;
    if (!quoted && byte == '\n') {
      widths.push_back(std::exchange(cells, 1));
    }
  }
  return widths;
}

}  // namespace

void run(Case input) {
  using enum dump::Field::Encoding;
  dump::RowLayout layout{
      .dialect = input.one_of<dump::Dialect>(
          {{}, {",", "\r\n", '"'}, {",", "\n", '"', std::nullopt}, {"||", "|\n", '\'', '^'}}),
      .charset = input.one_of({"utf8mb4", "latin1", "sjis", "gb18030"}),
      .fields = std::vector<dump::Field>(1 + input.number(3)),
      .zero_dates_are_null = input.flag()};
  for (dump::Field& field : layout.fields) {
    field.kind =
        static_cast<dump::Kind>(input.number(static_cast<std::size_t>(dump::Kind::binary) + 1));
    field.encoding = input.one_of({none, base64, hex});
  }
  const std::size_t step = 1 + input.number(40);
  const Output output = transcode(layout, input.rest(), input.rest().size());
  require(output == transcode(layout, input.rest(), step),
          "the rows are the same in pieces of any size", output.csv);

  const std::vector<std::size_t> widths = widths_of(output.csv);
  require(widths.size() == output.rows, "each row is one record", output.csv);
  for (std::size_t row = 0; row < widths.size(); ++row) {
    require(
        widths[row] == layout.fields.size() || std::ranges::count(output.rejected, row + 1) == 1,
        "a row has a cell for each column, or is rejected", output.csv);
  }
}

}  // namespace ttbulk::fuzz
