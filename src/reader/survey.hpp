#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reader/cutter.hpp"
#include "ttbulk/reader/options.hpp"

// What a file's first records say about it, given what the target expects.
namespace ttbulk::reader {

// Which of the sample's records is the header. Those before it are a title or empty.
[[nodiscard]] std::optional<std::size_t> find_header(const RecordChunk& sample,
                                                     const Options& options, const Hints& hints);

// `usual`, unless another delimiter clearly fits better. Leaves the sample split in some way.
// Throws if two fit and it matters.
[[nodiscard]] char recognise_delimiter(
    Sample& sample, char usual, const std::function<std::unique_ptr<Grammar>(char)>& grammar_for,
    const Options& options, const Hints& hints, const std::string& file_name);

// The first record that has a value and no fault, or null.
[[nodiscard]] const Record* first_row(const RecordChunk& sample);

// The same, but past a few one-cell lines that could not be rows of this space.
[[nodiscard]] const Record* first_full_row(const RecordChunk& sample, const Hints& hints);

// Whether every delimiter has one, as in "1, a, b".
[[nodiscard]] bool has_spaces_after_delimiters(const RecordChunk& sample);

// Columns that a spreadsheet left around or inside the table.
struct EmptyColumns {
  // To be taken out, in order.
  std::vector<std::uint32_t> within;
  // How many follow the last field's column in a file with no header.
  std::uint32_t trailing = 0;
};

// `top` is the header or the first row.
[[nodiscard]] EmptyColumns find_empty_columns(const RecordChunk& sample, const Record& top,
                                              bool is_header, const Hints& hints);

}  // namespace ttbulk::reader
