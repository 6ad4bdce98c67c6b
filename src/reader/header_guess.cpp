#include "reader/header_guess.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <span>

#include "ttbulk/base/text.hpp"

namespace ttbulk::reader {
namespace {

using Verdict = HeaderGuess::Verdict;
using Texts = std::vector<std::string_view>;

constexpr std::size_t kMaxTitleRows = 20;
constexpr std::size_t kRowsCompared = 200;
// Fewer values may share a length or a letter case by chance.
constexpr std::size_t kRowsForHabit = 5;

constexpr auto kUsualNames = std::to_array<std::string_view>(
    {"id",       "key",     "code",  "name",   "title",       "value",   "type",     "status",
     "date",     "time",    "email", "phone",  "address",     "city",    "country",  "url",
     "category", "comment", "text",  "label",  "description", "sku",     "username", "uuid",
     "price",    "amount",  "note",  "author", "first name",  "surname", "last name"});
constexpr auto kNullWords = std::to_array<std::string_view>(
    {"na", "n/a", "#n/a", "null", "nil", "none", "nan", "inf", "\\n", "-", "?"});

template <typename Words>
bool is_among(std::string_view text, const Words& words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return base::equal_ignoring_case(base::trimmed(word), text);
  });
}

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

// A number, a date, a time or an amount of money.
bool is_figure(std::string_view text) {
  const auto digits = std::ranges::count_if(text, is_digit);
  const auto letters = std::ranges::count_if(
      text, [](unsigned char byte) { return std::isalpha(byte) != 0 || byte >= 0x80; });
  return digits != 0 && (letters == 0 || (is_digit(text.front()) && digits > letters));
}

bool is_year(std::string_view text) {
  return text.size() == 4 && text >= "1800" && text < "2200" && std::ranges::all_of(text, is_digit);
}

bool is_truth(std::string_view text) {
  return is_among(text, std::to_array<std::string_view>({"true", "false", "yes", "no"}));
}

bool has_digit(std::string_view text) { return std::ranges::any_of(text, is_digit); }
bool is_link(std::string_view text) { return text.find_first_of("@/") != std::string_view::npos; }
bool is_lower(std::string_view text) { return text.front() >= 'a' && text.front() <= 'z'; }

Texts filled_cells(const RecordChunk& sample, const Record& record) {
  Texts texts;
  for (const Cell& cell : sample.cells_of(record)) {
    if (const std::string_view text = base::trimmed(sample.text(cell)); !text.empty()) {
      texts.push_back(text);
    }
  }
  return texts;
}

Texts values_in(const RecordChunk& sample, std::span<const Record> rows, std::size_t column) {
  Texts texts;
  for (const Record& row : rows) {
    const std::string_view text =
        column < row.cell_count ? base::trimmed(sample.text(sample.cells_of(row)[column])) : "";
    if (!text.empty() && !is_among(text, kNullWords)) {
      texts.push_back(text);
    }
  }
  return texts;
}

// Above 0 if `top` looks like the name of the values `below`, and below 0 if like one of them.
int weigh_name(std::string_view top, const Texts& below) {
  const auto share_of = [&](const auto& trait, std::size_t percent) {
    return !below.empty() && 100 * static_cast<std::size_t>(std::ranges::count_if(below, trait)) >=
                                 percent * below.size();
  };
  for (const auto trait : {is_figure, is_truth}) {
    if (trait(top) || share_of(trait, 60)) {
      return trait(top) ? -2 : 2;
    }
  }
  if (is_among(top, kUsualNames)) {
    return 2;
  }
  if (std::ranges::contains(below, top)) {
    return -1;
  }
  for (const auto trait : {is_link, has_digit}) {
    if (share_of(trait, 100)) {
      return trait(top) ? -1 : 1;
    }
  }
  const bool by_case = is_lower(top) && share_of(std::not_fn(is_lower), 100);
  const bool by_length =
      below.size() >= kRowsForHabit && top.size() != below.front().size() &&
      share_of([&](std::string_view text) { return text.size() == below.front().size(); }, 100);
  return by_case || by_length ? 1 : 0;
}

// As in "country,2019,2020,2021".
bool has_run_of_years(const Texts& cells) {
  Texts figures;
  std::ranges::copy_if(cells, std::back_inserter(figures), is_figure);
  return figures.size() > 1 && figures.size() < cells.size() &&
         std::ranges::all_of(figures, is_year) &&
         (std::ranges::adjacent_find(figures, std::greater_equal()) == figures.end() ||
          std::ranges::adjacent_find(figures, std::less_equal()) == figures.end());
}

Verdict judge(const RecordChunk& sample, std::size_t record, const Hints& hints) {
  const Record& top = sample.records[record];
  const Texts filled = filled_cells(sample, top);
  // Files that were joined repeat their header.
  std::vector<Record> rows;
  for (const Record& row : std::span(sample.records).subspan(record + 1)) {
    if (rows.size() < kRowsCompared && filled_cells(sample, row) != filled) {
      rows.push_back(row);
    }
  }
  const bool years = has_run_of_years(filled);
  int score = 0;
  int names = 0;
  int values = 0;
  int most = 0;
  for (std::size_t column = 0; column < top.cell_count; ++column) {
    const std::string_view text = base::trimmed(sample.text(sample.cells_of(top)[column]));
    if (text.empty() || is_among(text, kNullWords)) {
      continue;
    }
    const Texts below = values_in(sample, rows, column);
    const int weight = is_among(text, hints.names) ? 2
                       : years && is_year(text) && !std::ranges::all_of(below, is_year)
                           ? 1
                           : weigh_name(text, below);
    score += weight;
    most = std::max(most, weight);
    names += weight > 0 ? 1 : 0;
    values += weight < 0 ? 1 : 0;
  }
  // Against any other sign, one column alone proves nothing.
  if (score > 0 && (values == 0 || names > 1)) {
    return Verdict::header;
  }
  return score < 0 && (most < 2 || values > 1) ? Verdict::data : Verdict::unclear;
}

std::uint32_t usual_width(const RecordChunk& sample) {
  std::map<std::uint32_t, std::size_t> widths;
  std::uint32_t usual = 0;
  for (const Record& record : sample.records) {
    if (!filled_cells(sample, record).empty() && ++widths[record.cell_count] >= widths[usual]) {
      usual = record.cell_count;
    }
  }
  return usual;
}

}  // namespace

HeaderGuess guess_header(const RecordChunk& sample, const Options& options, const Hints& hints) {
  const std::uint32_t width = usual_width(sample);
  std::optional<HeaderGuess> first;
  // The most cells that a line of the title fills, of those that are padded to the table's width.
  std::size_t title_cells = 0;
  for (std::size_t record = 0, seen = 0; record < sample.records.size() && seen <= kMaxTitleRows;
       ++record) {
    const Record& row = sample.records[record];
    const Texts filled = filled_cells(sample, row);
    if (filled.empty()) {
      continue;
    }
    ++seen;
    const HeaderGuess guess{judge(sample, record, hints), record};
    const bool narrow = row.cell_count < width && (filled.size() == 1 || !options.ragged);
    const bool sparse = filled.size() < row.cell_count && !is_figure(filled.front()) &&
                        (filled.size() == 1 || 2 * filled.size() < row.cell_count);
    if (!narrow && !sparse) {
      const bool under_title = filled.size() > title_cells && guess.verdict != Verdict::data;
      return !first || under_title ? guess : *first;
    }
    first = first.value_or(guess);
    title_cells = std::max(title_cells, narrow ? 0 : filled.size());
  }
  return first.value_or(HeaderGuess());
}

}  // namespace ttbulk::reader
