#include <fmt/core.h>

#include <limits>

#include "cli/flags.hpp"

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

}  // namespace

void add_reader_flags(CLI::App& command, reader::Options& options) {
  constexpr std::uint64_t most = std::numeric_limits<std::int64_t>::max();
  Section input(command, "Input");
  input.text("--format", "csv|tsv|postgres|mysql|json|jsonl|msgpack|fixed", options.format,
             "By default the file's name says, or else csv");
  input.either("header", options.header,
               "The first record names the columns (if it holds field names)");
  input.text("--delimiter", "CHAR", "What separates columns, such as ; or tab (as the input shows)",
             [&options](const std::string& text) {
               options.delimiter = one_character("--delimiter", text);
             });
  input.text("--quote", "CHAR", "What encloses a value, or none (\")",
             [&options](const std::string& text) {
               options.quote =
                   text == "none" || text.empty() ? '\0' : one_character("--quote", text);
             });
  input.text("--encoding", "NAME", options.encoding,
             "The input's encoding, such as windows-1252 or windows-1251 (UTF-8)");
  input.toggle("--ragged", options.ragged, "Let records differ in their number of columns");
  input.either("trim", options.trim, "Remove spaces and tabs around unquoted values");
  input.text("--comment", "TEXT", options.comment, "Skip lines that start with this");
  input.number<std::uint64_t>("--skip-rows", 0, most, options.skip_rows,
                              "Skip N lines of each file, before any header");
  input.number<std::uint64_t>("--limit", 0, most, options.limit, "Read at most N records");
  input.text("--columns", "LIST", options.columns, "Fixed-width columns, such as 3-5,6+4,24");
  input.text("--layout", "FILE", options.layout, "The same, as a CSV of column,start,length");
  input.size("--max-record-size", options.max_record_bytes, "Stop at a longer record");
}

}  // namespace ttbulk::cli
