#pragma once

#include <string_view>

#include "ttbulk/base/buffer.hpp"
#include "ttbulk/database/table.hpp"

// Writes the CSV of a Table.
namespace ttbulk::database {

// A value that is not null, in quotes where it needs them.
void append_cell(base::Buffer& out, std::string_view value);

// With its line ending.
void append_header(base::Buffer& out, const Declaration& declaration);

}  // namespace ttbulk::database
