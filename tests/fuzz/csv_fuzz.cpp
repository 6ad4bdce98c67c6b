#include "fuzz/records.hpp"

namespace ttbulk::fuzz {
namespace {

std::string in_quotes(std::string_view cell) {
  std::string text = "\"";
  for (const char byte : cell) {
    text.append(byte == '"' ? 2 : 1, byte);
  }
  return text + '"';
}

}  // namespace

void run(Case input) {
  const reader::Options options{
      .format = "csv",
      .header = input.one_of<std::optional<bool>>({{}, false, true}),
      .delimiter = input.one_of<std::optional<char>>({{}, ',', '\t', ' '}),
      .quote = input.one_of({'"', '\'', '\0'}),
      .ragged = input.flag(),
      .trim = input.one_of<std::optional<bool>>({{}, false, true}),
      .comment = input.one_of({"", "#", "--"}),
      .max_record_bytes = input.one_of<std::size_t>({1U << 20U, 40})};
  const test::Reading reading = read_in_any_chunks(input, options);
  require_every_line(input.rest(), reading, [&](std::string_view line) {
    return (!options.comment.empty() && line.starts_with(options.comment)) ||
           line.find_first_not_of(std::string{' ', '\t', reading.source->delimiter}) == line.npos;
  });
  require_round_trip(reading, {.format = "csv", .delimiter = ';'}, in_quotes);
}

}  // namespace ttbulk::fuzz
