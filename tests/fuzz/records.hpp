#pragma once

// What the targets for the readers share.

#include <functional>
#include <string>
#include <string_view>

#include "fuzz/harness.hpp"
#include "reader/reading.hpp"

namespace ttbulk::fuzz {

// Takes two choices, for the size of chunks, and reads the rest of `input` for a space with the
// fields id, name and price. Requires the same result as with chunks of the usual size.
test::Reading read_in_any_chunks(Case& input, reader::Options options);

// Whether the records are cut from these very bytes: no compression, and no byte order mark.
bool is_plain(std::string_view bytes);

// Requires each record to be the bytes at its line of `text`, and each other line below the header
// to be one that `may_skip`.
void require_every_line(std::string_view text, const test::Reading& reading,
                        const std::function<bool(std::string_view line)>& may_skip);

// Prints the sound records with `print_cell`, reads that with `options`, and requires the same
// cells. `print_cell` gets a cell as test::Row has it.
void require_round_trip(const test::Reading& reading, reader::Options options,
                        const std::function<std::string(std::string_view cell)>& print_cell);

}  // namespace ttbulk::fuzz
