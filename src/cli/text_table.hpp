#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace ttbulk::cli {

struct TextColumn {
  std::string title;
  std::vector<std::string> cells;
  bool to_the_right = false;
};

// `text` made harmless, and cut to `width` places of a terminal.
[[nodiscard]] std::string fitted(std::string_view text, std::size_t width);

// Columns of equal length, side by side within `width` places. Cells are cut to `cell_width`.
// Columns that do not fit go into further tables below, each of which repeats the first.
[[nodiscard]] std::string text_table(const std::vector<TextColumn>& columns, std::size_t width,
                                     std::size_t cell_width);

}  // namespace ttbulk::cli
