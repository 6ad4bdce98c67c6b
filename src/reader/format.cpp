#include "reader/format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <ranges>

#include "reader/grammar.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/nearest.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/io/archives.hpp"
#include "ttbulk/io/open.hpp"
#include "ttbulk/io/url.hpp"

namespace ttbulk::reader {
namespace {

// A format's name is also the extension that implies it.
constexpr std::array kFormats{
    Format{"csv", Syntax::csv, ',', ".csv"},
    Format{"tsv", Syntax::csv, '\t', ".tsv"},
    Format{"tab", Syntax::csv, '\t', ".tsv"},
    Format{"postgres", Syntax::postgres, '\t', ".pgtext"},
    Format{"pgtext", Syntax::postgres, '\t', ".pgtext"},
    Format{"mysql", Syntax::mysql, '\t', ".mysql"},
    Format{"json", Syntax::json, 0, ".jsonl"},
    Format{"jsonl", Syntax::json_lines, 0, ".jsonl"},
    Format{"ndjson", Syntax::json_lines, 0, ".jsonl"},
    Format{"msgpack", Syntax::msgpack, 0, ".msgpack"},
    Format{"fixed", Syntax::fixed, 0, ".txt"},
};

constexpr std::size_t kLargestRecordLimit = std::size_t{1} << 30U;

const Format* find_format(std::string_view name) {
  const auto* found = std::ranges::find_if(
      kFormats, [&](const Format& format) { return base::equal_ignoring_case(format.name, name); });
  return found != kFormats.end() ? found : nullptr;
}

std::vector<std::string> format_names() {
  return kFormats | std::views::transform(&Format::name) |
         std::ranges::to<std::vector<std::string>>();
}

// Without its dot, and from before any compression suffix.
std::string extension_of(std::filesystem::path path) {
  if (io::has_archive_suffix(path)) {
    path = path.stem();
  }
  return path.has_extension() ? path.extension().native().substr(1) : "";
}

bool gives_columns(const Options& options) {
  return !options.columns.empty() || !options.layout.empty();
}

void require(bool condition, const std::string& message) {
  if (!condition) {
    throw base::UsageError(message);
  }
}

}  // namespace

const Format* stated_format(const Options& options, const std::string& file_name) {
  if (gives_columns(options)) {
    return find_format("fixed");
  }
  const Format* format =
      find_format(options.format.empty() ? extension_of(io::path_of(file_name)) : options.format);
  return format != nullptr && format->syntax != Syntax::fixed ? format : nullptr;
}

const Format& default_format() { return kFormats.front(); }

bool has_data_extension(const std::string& file_name) {
  return find_format(extension_of(io::path_of(file_name))) != nullptr;
}

void check(const Options& options) {
  const Format* format = find_format(options.format);
  require(
      options.format.empty() || format != nullptr,
      fmt::format(
          "--format: {} is unknown; use csv, tsv, postgres, mysql, json, jsonl, msgpack or fixed{}",
          base::quoted(options.format), base::suggestion(options.format, format_names())));
  require(options.columns.empty() || options.layout.empty(),
          "--columns and --layout both give the columns; pass one of them");
  require(format == nullptr || (format->syntax == Syntax::fixed) == gives_columns(options),
          gives_columns(options) ? "--columns and --layout are for --format fixed"
                                 : "--format fixed needs --columns or --layout");
  const char delimiter = options.delimiter.value_or(format != nullptr ? format->delimiter : ',');
  require(delimiter != '\n' && delimiter != '\r' && options.quote != '\n' && options.quote != '\r',
          "--delimiter and --quote cannot be a line break");
  require(delimiter == 0 || delimiter != options.quote, "--delimiter and --quote must differ");
  require(format == nullptr || format->syntax == Syntax::csv || delimiter != '\\',
          "--delimiter cannot be a backslash in this format");
  require(options.comment.find_first_of("\r\n") == std::string::npos,
          "--comment cannot hold a line break");
  require(options.max_record_bytes >= 1 && options.max_record_bytes <= kLargestRecordLimit,
          "--max-record-size must be from 1 byte to 1 GiB");
  io::check_encoding(options.encoding);
  if (!options.columns.empty()) {
    std::ignore = fixed_columns(options);
  }
}

}  // namespace ttbulk::reader
