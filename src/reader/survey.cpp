#include "reader/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <tuple>

#include "reader/header_guess.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/reader/names.hpp"

namespace ttbulk::reader {
namespace {

// How far down a header is looked for.
constexpr std::size_t kMaxTitleRows = 20;

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

bool is_filled(const RecordChunk& sample, const Cell& cell) {
  return cell.kind == Cell::Kind::null || !base::trimmed(sample.text(cell)).empty();
}

// What one record's cells are.
struct Row {
  std::size_t cells = 0;
  std::size_t filled = 0;
  // Names that the target knows.
  std::size_t known = 0;
  bool has_number = false;
  bool faulty = false;

  [[nodiscard]] bool empty() const { return filled == 0 && !faulty; }
  // Nothing but known names, or mostly those and no number.
  [[nodiscard]] bool is_header() const {
    return (known != 0 && known == filled) || (known * 2 > filled && !has_number);
  }
};

std::string comparable(std::string_view name) {
  std::string text = tidy_name(name);
  for (char& byte : text) {
    byte = static_cast<char>(std::tolower(static_cast<unsigned char>(byte)));
  }
  return text;
}

std::vector<Row> top_rows(const RecordChunk& sample, const Hints& hints) {
  std::set<std::string> known;
  std::ranges::transform(hints.names, std::inserter(known, known.end()), comparable);
  std::vector<Row> rows;
  std::size_t not_empty = 0;
  for (const Record& record : sample.records) {
    Row& row = rows.emplace_back(Row{.cells = record.cell_count, .faulty = record.cell_count == 0});
    for (const Cell& cell : sample.cells_of(record)) {
      const std::string_view text = base::trimmed(sample.text(cell));
      row.filled += is_filled(sample, cell) ? 1U : 0U;
      row.known += !text.empty() && known.contains(comparable(text)) ? 1U : 0U;
      row.has_number |= !text.empty() && is_digit(text.front());
    }
    if (!row.empty() && ++not_empty > kMaxTitleRows) {
      break;
    }
  }
  return rows;
}

bool must_have_header(const Options& options, const Hints& hints) {
  return options.header.value_or(hints.needs_header);
}

// Whether `row` could be a header with `above` as part of a title over it.
bool is_under_title(const Row& row, const Row& above, bool required, const Options& options) {
  if (above.empty()) {
    return true;
  }
  if (above.is_header() && above.known > 1) {
    return false;
  }
  if (row.is_header() || (required && row.known * 2 >= row.filled && row.known > above.known)) {
    return row.filled > 1 && (above.filled < row.filled || above.cells != row.cells);
  }
  return required && !options.ragged && !above.faulty && above.filled == 1 && above.known == 0 &&
         row.filled > 1 && !row.has_number && (above.cells == 1 || row.filled > 2);
}

// How well a delimiter suits a sample. More is better.
struct Fit {
  // Known names in the header.
  std::size_t names = 0;
  // Nearly all rows have one width, and the delimiter is in them.
  bool regular = false;
  // That width suits the space.
  bool in_range = false;
  // Counts only where there is no space.
  std::size_t width = 0;

  [[nodiscard]] auto rank() const { return std::tuple(names, regular, in_range, width); }
};

// The number of cells, above one, that nearly all records from `first` on have; or 0.
std::size_t regular_width(const RecordChunk& sample, std::size_t first) {
  const auto table = std::span(sample.records).subspan(first);
  std::map<std::size_t, std::size_t> widths;
  for (const Record& record : table) {
    ++widths[record.cell_count];
  }
  for (const auto& [width, count] : widths) {
    if (width > 1 && count * 4 >= table.size() * 3) {
      return width;
    }
  }
  return 0;
}

Fit measure_fit_without_space(const RecordChunk& sample, const Options& options,
                              const Hints& hints) {
  const HeaderGuess guess = guess_header(sample, options, hints);
  const std::size_t width = regular_width(sample, guess.record);
  const bool named = guess.verdict == HeaderGuess::Verdict::header && options.header != false;
  const std::size_t names = named ? sample.records[guess.record].cell_count : 0;
  // A delimiter that is only in the values leaves the first line whole.
  const bool regular = width != 0 && (names == width || !named);
  return {.names = names > 1 && (regular || options.ragged || guess.record == 0) ? 1U : 0U,
          .regular = regular,
          .width = regular ? width : names};
}

Fit measure_fit(const RecordChunk& sample, const Options& options, const Hints& hints) {
  if (hints.no_space) {
    return measure_fit_without_space(sample, options, hints);
  }
  Fit fit;
  const std::vector<Row> rows = top_rows(sample, hints);
  const std::optional<std::size_t> header = find_header(sample, options, hints);
  if (header) {
    fit.names = rows[*header].known;
  } else if (const auto first = std::ranges::find_if_not(rows, &Row::empty);
             first != rows.end() && first->known > 1) {
    fit.names = first->known;
  }
  if (const std::size_t width = regular_width(sample, header.value_or(0)); width != 0) {
    fit.in_range = width >= hints.min_columns && width <= hints.max_columns;
    fit.regular = fit.in_range || hints.max_columns > 1 || hints.numbers_columns;
  }
  return fit;
}

// With --ragged, widths prove nothing, and the usual delimiter stands if it suits the first row.
bool first_row_fits(const RecordChunk& sample, const Hints& hints) {
  const Record* first = first_row(sample);
  return first != nullptr && first->cell_count > 1 && first->cell_count >= hints.min_columns;
}

bool commas_are_all_decimal(std::string_view text) {
  for (std::size_t at = text.find(','); at < text.size() - 1; at = text.find(',', at + 1)) {
    if (at == 0 || !is_digit(text[at - 1]) || !is_digit(text[at + 1])) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::optional<std::size_t> find_header(const RecordChunk& sample, const Options& options,
                                       const Hints& hints) {
  const std::vector<Row> rows = top_rows(sample, hints);
  const auto first = std::ranges::find_if_not(rows, &Row::empty);
  if (options.header == false || first == rows.end()) {
    return std::nullopt;
  }
  const bool required = must_have_header(options, hints);
  if (hints.no_space) {
    const HeaderGuess guess = guess_header(sample, options, hints);
    if (guess.verdict == HeaderGuess::Verdict::unclear && !required) {
      throw base::Error(fmt::format(
          "cannot tell whether line {} holds the columns' names or a row; pass --header or "
          "--no-header",
          sample.records[guess.record].line));
    }
    const bool found = required || guess.verdict == HeaderGuess::Verdict::header;
    return found ? std::optional(guess.record) : std::nullopt;
  }
  // A title of several lines may itself look like a header under a title, so known names go first.
  for (const bool by_names : {true, false}) {
    for (auto row = first + 1; row != rows.end(); ++row) {
      const auto is_title = [&](const Row& above) {
        return is_under_title(*row, above, required, options);
      };
      if (row->filled != 0 && (row->known != 0) == by_names && std::all_of(first, row, is_title)) {
        return row - rows.begin();
      }
    }
  }
  if (required || first->is_header()) {
    return first - rows.begin();
  }
  return std::nullopt;
}

char recognise_delimiter(Sample& sample, char usual,
                         const std::function<std::unique_ptr<Grammar>(char)>& grammar_for,
                         const Options& options, const Hints& hints, const std::string& file_name) {
  const std::string text(sample.chunk.bytes.view().substr(0, sample.file_bytes));
  const bool decimal_commas = usual == ',' && commas_are_all_decimal(text);
  Fit best_fit = measure_fit(sample.chunk, options, hints);
  if (!decimal_commas && options.ragged && first_row_fits(sample.chunk, hints)) {
    best_fit.regular = best_fit.in_range = true;
  }
  if (hints.no_space && decimal_commas) {
    best_fit.width = 0;
  }
  char best = usual;
  char rival = 0;
  for (const char candidate : {',', ';', '\t', '|'}) {
    if (candidate == usual || candidate == options.quote || !text.contains(candidate)) {
      continue;
    }
    sample.split_again(*grammar_for(candidate));
    const Fit fit = measure_fit(sample.chunk, options, hints);
    if (fit.rank() > best_fit.rank()) {
      best_fit = fit;
      best = candidate;
      rival = 0;
    } else if (fit.rank() == best_fit.rank() && fit.regular && (best != usual || decimal_commas)) {
      rival = candidate;
    }
  }
  if (rival != 0) {
    throw base::Error(fmt::format("both {} and {} fit as the delimiter of {}; pass --delimiter",
                                  base::quoted({&best, 1}), base::quoted({&rival, 1}), file_name));
  }
  return best;
}

const Record* first_row(const RecordChunk& sample) {
  const auto found = std::ranges::find_if(sample.records, [&](const Record& record) {
    return std::ranges::any_of(sample.cells_of(record), [&](const Cell& cell) {
      return cell.kind == Cell::Kind::quoted || is_filled(sample, cell);
    });
  });
  return found != sample.records.end() ? &*found : nullptr;
}

const Record* first_full_row(const RecordChunk& sample, const Hints& hints) {
  const Record* first = first_row(sample);
  if (first == nullptr || first->cell_count != 1 || hints.min_columns < 2) {
    return first;
  }
  const auto full = std::ranges::find_if(
      sample.records, [](const Record& record) { return record.cell_count > 1; });
  return full - sample.records.begin() <= sample.records.end() - full ? &*full : first;
}

bool has_spaces_after_delimiters(const RecordChunk& sample) {
  std::size_t spaced = 0;
  for (const Record& record : sample.records) {
    for (const Cell& cell : sample.cells_of(record).subspan(std::min(record.cell_count, 1U))) {
      const std::string_view text = sample.text(cell);
      if (cell.kind != Cell::Kind::bare || text.empty()) {
        continue;
      }
      if (!text.starts_with(' ')) {
        return false;
      }
      ++spaced;
      // A quote after a space was taken for text, so the cells that follow may be its pieces.
      if (text.starts_with(" \"")) {
        break;
      }
    }
  }
  return spaced > 1;
}

EmptyColumns find_empty_columns(const RecordChunk& sample, const Record& top, bool is_header,
                                const Hints& hints) {
  std::vector<bool> filled(top.cell_count);
  for (const Record& record : std::span(&top, sample.records.data() + sample.records.size())) {
    const std::span<const Cell> cells = sample.cells_of(record);
    for (std::size_t column = 0; column < std::min(cells.size(), filled.size()); ++column) {
      filled[column] = filled[column] || is_filled(sample, cells[column]);
    }
  }
  const auto left = static_cast<std::uint32_t>(std::ranges::find(filled, true) - filled.begin());
  if (hints.numbers_columns || left == filled.size() || (!is_header && hints.max_columns < 2)) {
    return {};
  }
  // Without a header an empty column may be a field's nulls, so only what no field is left for
  // goes.
  EmptyColumns empty;
  const auto used =
      static_cast<std::size_t>(filled.rend() - std::find(filled.rbegin(), filled.rend(), true));
  const bool has_margin = used - left == hints.max_columns;
  for (std::uint32_t column = 0; column < filled.size(); ++column) {
    if (!filled[column] && (is_header || (has_margin && column < left))) {
      empty.within.push_back(column);
    }
  }
  if (!is_header) {
    empty.trailing = static_cast<std::uint32_t>(
        filled.size() - std::clamp(empty.within.size() + hints.max_columns, used, filled.size()));
  }
  return empty;
}

}  // namespace ttbulk::reader
