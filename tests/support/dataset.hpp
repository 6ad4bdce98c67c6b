#pragma once

#include <string>
#include <vector>

#include "support/util.hpp"

namespace ttbulk::test {

struct Recipe {
  long rows = 1000;
  unsigned seed = 1;
  long bad_every = 0;     // About one line in so many has a key that is no number.
  long repeat_every = 0;  // About one line in so many has a recent key again, with a new value.
  bool replace = false;   // The operation that the expectations are for.
};

// A CSV file for the default test space, and what one clean run under `skip` makes of it.
struct Dataset {
  explicit Dataset(const Recipe& recipe);

  std::string csv;
  Strings stored;  // As Deployment::rows() gives them.
  std::string success_file;
  std::string error_file;
  std::vector<long> rejected_lines;
  long imported = 0;
  long errors = 0;
  int exit = 0;
};

}  // namespace ttbulk::test
