#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <sstream>

// The library cuts a long file name short on purpose.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wstringop-truncation"
#endif
#define CSV_IO_NO_THREAD
#include <csv.h>
#pragma GCC diagnostic pop

#include "reader/grammar.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/file.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::reader {
namespace {

constexpr std::uint32_t kMaxPosition = 1U << 24U;

// 0 unless `text` is a number from 1 to kMaxPosition.
std::uint32_t position(std::string_view text) {
  text = base::trimmed(text);
  std::uint32_t number = 0;
  const bool whole = std::from_chars(text.begin(), text.end(), number).ptr == text.end();
  return whole && number <= kMaxPosition ? number : 0;
}

FixedColumn parse_column(std::string_view item) {
  const std::size_t sign = item.find_first_of("-+");
  const std::uint32_t start = position(item.substr(0, sign));
  std::uint32_t length = 1;
  if (sign != std::string_view::npos) {
    const std::uint32_t second = position(item.substr(sign + 1));
    length = item[sign] == '+' ? second : std::max(second + 1, start) - start;
  }
  if (start == 0 || length == 0) {
    throw base::UsageError(
        fmt::format("--columns: {} is not FIRST-LAST, FIRST+LENGTH or one position, counted from 1",
                    base::quoted(item)));
  }
  return {.start = start - 1, .length = length};
}

std::vector<FixedColumn> read_layout(const std::string& path) {
  const std::string text = base::File(path, O_RDONLY).read_all() + '\n';
  ::io::CSVReader<3, ::io::trim_chars<' ', '\t'>, ::io::double_quote_escape<',', '"'>,
                  ::io::throw_on_overflow, ::io::empty_line_comment>
      rows(path, text.data(), text.data() + text.size());
  rows.read_header(::io::ignore_extra_column, "column", "start", "length");
  std::vector<FixedColumn> columns;
  for (std::string name, start, length; rows.read_row(name, start, length);) {
    if (name.empty() || position(start) == 0 || position(length) == 0) {
      throw base::Error(fmt::format(
          "line {} of {} needs a name, a start counted from 1 and a length of at least 1",
          rows.get_file_line(), path));
    }
    columns.push_back({name, position(start) - 1, position(length)});
  }
  if (columns.empty()) {
    throw base::Error(fmt::format("{} lists no columns", path));
  }
  return columns;
}

}  // namespace

std::vector<FixedColumn> fixed_columns(const Options& options) {
  if (!options.layout.empty()) {
    try {
      return read_layout(options.layout);
    } catch (const base::Error& error) {
      throw base::UsageError(fmt::format("--layout: {}", error.what()));
    } catch (const ::io::error::base& error) {
      throw base::UsageError(fmt::format(
          "--layout takes a CSV file with the header column,start,length: {}", error.what()));
    }
  }
  std::vector<FixedColumn> columns;
  std::istringstream list(options.columns);
  for (std::string item; std::getline(list, item, ',');) {
    columns.push_back(parse_column(item));
  }
  return columns;
}

}  // namespace ttbulk::reader
