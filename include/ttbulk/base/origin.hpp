#pragma once

#include <cstdint>
#include <string>

namespace ttbulk::base {

// One file of the input, and what it takes to write its records to another file of its format.
struct Origin {
  // Its place among the job's inputs.
  std::uint32_t index = 0;
  // As the user gave it; "-" is standard input.
  std::string name;
  // For the success and error files, with its dot and without any compression suffix.
  std::string extension = ".csv";
  // What goes before the records: the header line with its line ending, or nothing.
  std::string header;
  // Follows a record that has no line ending of its own.
  std::string line_ending = "\n";
};

}  // namespace ttbulk::base
