#pragma once

#include "ttbulk/convert/options.hpp"
#include "ttbulk/reader/options.hpp"

namespace CLI {
class App;
}

namespace ttbulk::cli {

// Parsing fills `options`, which must outlive `command`.
void add_reader_flags(CLI::App& command, reader::Options& options);
void add_convert_flags(CLI::App& command, convert::Options& options);

}  // namespace ttbulk::cli
