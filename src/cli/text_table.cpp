#include "cli/text_table.hpp"

#include <algorithm>
#include <bit>
#include <clocale>
#include <cwchar>
#include <utility>

#include "ttbulk/base/text.hpp"

namespace ttbulk::cli {
namespace {

constexpr std::string_view kGap = "  ";

// Takes one character of valid UTF-8, and says how many places it needs; -1 if it cannot be shown.
int take_character(std::string_view& text) {
  const auto size = static_cast<std::size_t>(
      std::max(1, std::countl_one(static_cast<unsigned char>(text.front()))));
  static const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = ::uselocale(utf8);
  wchar_t code = 0;
  std::mbstate_t state{};
  std::mbrtowc(&code, text.data(), size, &state);
  // These would turn the rest of the line around.
  const bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  const int places = reorders ? -1 : ::wcwidth(code);
  ::uselocale(before);
  text.remove_prefix(size);
  return places;
}

std::size_t places_of(std::string_view text) {
  std::size_t places = 0;
  while (!text.empty()) {
    places += static_cast<std::size_t>(take_character(text));
  }
  return places;
}

// The title, a rule and the cells, all equally wide.
std::vector<std::string> lines_of(const TextColumn& column, std::size_t cell_width) {
  std::vector<std::string> lines = {fitted(column.title, cell_width), ""};
  for (const std::string& cell : column.cells) {
    lines.push_back(fitted(cell, cell_width));
  }
  const std::size_t width = places_of(std::ranges::max(lines, {}, places_of));
  lines[1].assign(width, '-');
  for (std::string& line : lines) {
    line.insert(column.to_the_right ? 0 : line.size(), width - places_of(line), ' ');
  }
  return lines;
}

std::string joined(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) {
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

}  // namespace

std::string fitted(std::string_view text, std::size_t width) {
  // More bytes than a line could show, even with many combining marks.
  const std::string harmless = base::printable(text.substr(0, 32 * width));
  std::string shown;
  std::size_t cut = 0;
  std::size_t places = 0;
  for (std::string_view rest = harmless; !rest.empty();) {
    const std::string_view from = rest;
    const int more = take_character(rest);
    shown += more < 0 ? "\ufffd" : from.substr(0, from.size() - rest.size());
    places += static_cast<std::size_t>(std::abs(more));
    if (places > width) {
      return shown.substr(0, cut) + "\u2026";
    }
    cut = places < width ? shown.size() : cut;
  }
  return shown;
}

std::string text_table(const std::vector<TextColumn>& columns, std::size_t width,
                       std::size_t cell_width) {
  const std::vector<std::string> first = lines_of(columns.front(), cell_width);
  std::vector<std::string> lines = first;
  std::string text;
  for (std::size_t column = 1; column < columns.size(); ++column) {
    const std::vector<std::string> more = lines_of(columns[column], cell_width);
    if (lines[1].size() + kGap.size() + more[1].size() > width && lines != first) {
      text += joined(std::exchange(lines, first)) + "\n";
    }
    for (std::size_t line = 0; line < lines.size(); ++line) {
      lines[line].append(kGap).append(more[line]);
    }
  }
  return text + joined(lines);
}

}  // namespace ttbulk::cli
