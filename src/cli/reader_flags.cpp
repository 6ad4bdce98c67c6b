#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/cli/input_flags.hpp"

namespace ttbulk::cli {
namespace {

char one_character(std::string_view flag, const std::string& text) {
  if (base::equal_ignoring_case(text, "tab") || text == "\\t") {
    return '\t';
  }
  if (text.size() != 1 || static_cast<unsigned char>(text.front()) >= 0x80) {
    throw base::UsageError(fmt::format("{} takes one ASCII character or the word tab, not {}", flag,
                                       base::quoted(text)));
  }
  return text.front();
}

// CLI11 itself would read 010 as eight, and -1 as the largest number.
std::uint64_t row_count(std::string_view flag, std::string_view text) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end()) {
    throw base::UsageError(
        fmt::format("{} takes a whole number, 0 or more, not {}", flag, base::quoted(text)));
  }
  return count;
}

}  // namespace

void add_reader_flags(CLI::App& command, reader::Options& options) {
  const auto add = [&](const char* flag, const char* value, const char* help,
                       const std::function<void(const std::string&)>& set) {
    return command.add_option_function(flag, set, help)->type_name(value)->group("Input");
  };
  const auto add_text = [&](const char* flag, const char* value, const char* help,
                            std::string& text) {
    add(flag, value, help, [&text](const std::string& given) { text = given; });
  };
  const auto add_switch = [&](const char* flags, const char* help, std::optional<bool>& choice) {
    command
        .add_flag_function(
            flags, [&choice](std::int64_t votes) { choice = votes > 0; }, help)
        ->group("Input");
  };

  add_text("--format", "NAME",
           "csv, tsv, postgres, mysql, json, jsonl, msgpack or fixed (default: by the file's name, "
           "or csv)",
           options.format);
  add_switch("--header,!--no-header",
             "The first record names the columns (default: if it holds field names)",
             options.header);
  add("--delimiter", "CHAR", "What separates columns; tab names a tab (default: recognised)",
      [&options](const std::string& text) {
        options.delimiter = one_character("--delimiter", text);
      });
  add("--quote", "CHAR", "What encloses a value, or none (default: \")",
      [&options](const std::string& text) {
        options.quote = text == "none" || text.empty() ? '\0' : one_character("--quote", text);
      });
  add_text("--encoding", "NAME", "The text's encoding, as iconv names it (default: UTF-8)",
           options.encoding);
  command.add_flag("--ragged", options.ragged, "Let records differ in their number of columns")
      ->group("Input");
  add_switch("--trim,!--no-trim", "Remove spaces and tabs around values, outside quotes",
             options.trim);
  add_text("--comment", "TEXT", "Skip lines that start with this", options.comment);
  add("--skip-rows", "N", "Skip this many lines at the top of each file, before any header",
      [&options](const std::string& text) { options.skip_rows = row_count("--skip-rows", text); });
  add("--limit", "N", "Read no more than this many records",
      [&options](const std::string& text) { options.limit = row_count("--limit", text); });
  add_text("--columns", "LIST", "A fixed-width file's columns, such as 3-5,6+4,24",
           options.columns);
  add_text("--layout", "FILE", "A fixed-width file's columns, as a CSV of column,start,length",
           options.layout);
  // Callbacks run in this order, so the last one, which always runs, sees all the values.
  command
      .add_option_function<std::size_t>(
          "--max-record-size",
          [&options](std::size_t bytes) {
            options.max_record_bytes = bytes;
            reader::check(options);
          },
          "Stop at a record that is longer than this")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE")
      ->default_str(fmt::format("{}MiB", options.max_record_bytes >> 20U))
      ->force_callback()
      ->group("Input");
}

}  // namespace ttbulk::cli
