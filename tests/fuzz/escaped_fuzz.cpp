#include "fuzz/records.hpp"

namespace ttbulk::fuzz {
namespace {

std::string escaped(std::string_view cell) {
  constexpr std::string_view kSpecial = "\\\t\n\r";
  std::string text;
  for (const char byte : cell) {
    const std::size_t special = kSpecial.find(byte);
    text += special == kSpecial.npos ? std::string{byte} : std::string{'\\', "\\tnr"[special]};
  }
  return text;
}

}  // namespace

void run(Case input) {
  const bool mysql = input.flag();
  const reader::Options options{.format = mysql ? "mysql" : "postgres",
                                .header = input.one_of<std::optional<bool>>({{}, false, true}),
                                .delimiter = input.one_of({'\t', ','}),
                                .ragged = input.flag(),
                                .max_record_bytes = input.one_of<std::size_t>({1U << 20U, 40})};
  const test::Reading reading = read_in_any_chunks(input, options);
  // A CR in a value is not counted as the end of a line.
  if (!input.rest().contains(mysql ? "\r" : "\\\r")) {
    require_every_line(input.rest(), reading, [&](std::string_view line) {
      return (!mysql && line == "\\.") || line.find_first_not_of(" \t") == line.npos;
    });
  }
  require_round_trip(reading, {.format = options.format, .delimiter = '\t'}, escaped);
}

}  // namespace ttbulk::fuzz
