#include <msgpack.hpp>

#include "fuzz/records.hpp"

namespace ttbulk::fuzz {
namespace {

// By msgpack-c; 0 if `bytes` start with no whole value.
std::size_t first_value_size(std::string_view bytes) {
  msgpack::null_visitor visitor;
  std::size_t size = 0;
  return msgpack::parse(bytes.data(), bytes.size(), size, visitor) ? size : 0;
}

}  // namespace

void run(Case input) {
  const test::Reading reading =
      read_in_any_chunks(input, {.format = "msgpack",
                                 .header = input.one_of<std::optional<bool>>({{}, false, true}),
                                 .max_record_bytes = input.one_of<std::size_t>({1U << 20U, 40})});
  if (!is_plain(input.rest()) || !reading.source) {
    return;
  }
  std::string taken = reading.source->origin.header;
  for (const test::Row& row : reading.rows) {
    require(first_value_size(row.original) == row.original.size(), "a record is one value",
            row.original);
    taken += row.original;
  }
  require(reading.error.empty() ? input.rest() == taken : input.rest().starts_with(taken),
          "every byte is in a record", taken);
}

}  // namespace ttbulk::fuzz
