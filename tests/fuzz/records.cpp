#include "fuzz/records.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>

#include "ttbulk/base/file.hpp"

namespace ttbulk::fuzz {
namespace {

test::Reading read(std::string_view bytes, const reader::Options& options,
                   const reader::Hints& hints) {
  base::File file(::memfd_create("input", 0), "input");
  file.write(bytes);
  return test::read_all({fmt::format("/proc/self/fd/{}", file.descriptor())}, options, hints);
}

// Returns it without its ending.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  return line;
}

// Without the marks of quoted cells.
std::vector<std::string> texts_of(const test::Row& row) {
  std::vector<std::string> texts;
  texts.reserve(row.cells.size());
  for (const std::string& cell : row.cells) {
    texts.push_back(cell.substr(std::min(cell.find_first_not_of('"'), cell.size())));
  }
  return texts;
}

}  // namespace

test::Reading read_in_any_chunks(Case& input, reader::Options options) {
  const std::size_t bytes = 1 + input.number(200);
  const std::size_t records = 1 + input.number(10);
  const reader::Hints hints{.names = {"id", "name", "price"}, .min_columns = 2, .max_columns = 3};
  test::Reading whole = read(input.rest(), options, hints);
  options.chunk_bytes = bytes;
  options.chunk_records = records;
  const test::Reading pieces = read(input.rest(), options, hints);
  require(whole.rows == pieces.rows, "the records are the same in chunks of any size",
          test::sketch(whole) + "\n" + test::sketch(pieces));
  // A record that is both too long and broken may be blamed for either.
  const bool too_long = (whole.error + pieces.error).contains("--max-record-size");
  require(too_long ? whole.error.empty() == pieces.error.empty() : whole.error == pieces.error,
          "the error is the same in chunks of any size", whole.error + "\n" + pieces.error);
  return whole;
}

bool is_plain(std::string_view bytes) {
  using namespace std::string_view_literals;
  return std::ranges::none_of(std::array{"\x1f\x8b"sv, "\x28\xb5"sv, "P*M"sv, "\xef\xbb"sv,
                                         "\xff\xfe"sv, "\xfe\xff"sv, "\0\0\xfe"sv},
                              [&](std::string_view magic) { return bytes.starts_with(magic); });
}

void require_every_line(std::string_view text, const test::Reading& reading,
                        const std::function<bool(std::string_view line)>& may_skip) {
  if (!is_plain(text) || !reading.source) {
    return;
  }
  bool past_header = reading.source->origin.header.empty();
  std::uint64_t line = 1;
  const auto skip_line = [&] {
    const std::string_view skipped = take_line(text);
    require(!past_header || may_skip(skipped), "no line with data is left out", skipped);
    ++line;
  };
  for (const test::Row& row : reading.rows) {
    while (line < row.line && !text.empty()) {
      skip_line();
    }
    require(line == row.line && text.starts_with(row.original), "a record is at its line",
            row.original);
    text.remove_prefix(row.original.size());
    for (std::string_view lines = row.original; !lines.empty(); ++line) {
      take_line(lines);
    }
    // The last record may end in an escaped line break.
    require(line == row.line + row.extra_lines + 1 || (text.empty() && row.ending_size == 0),
            "a record counts its lines", row.original);
    past_header = true;
  }
  while (reading.error.empty() && !text.empty()) {
    skip_line();
  }
}

void require_round_trip(const test::Reading& reading, reader::Options options,
                        const std::function<std::string(std::string_view cell)>& print_cell) {
  // A cell at each end keeps a record from passing for an empty row, or for a file's magic.
  std::string text;
  std::vector<std::vector<std::string>> expected;
  for (const test::Row& row : reading.rows) {
    if (row.fault.empty()) {
      text += "x";
      for (const std::string& cell : row.cells) {
        text += *options.delimiter + print_cell(cell);
      }
      text += {*options.delimiter, 'x', '\n'};
      expected.push_back(texts_of(row));
      expected.back().insert(expected.back().begin(), "x");
      expected.back().emplace_back("x");
    }
  }
  options.header = false;
  options.ragged = true;
  options.trim = false;
  const test::Reading again = read(text, options, {.numbers_columns = true});
  require(again.error.empty() && std::ranges::equal(again.rows, expected, {}, texts_of),
          "printed records read back", text + again.error);
}

}  // namespace ttbulk::fuzz
