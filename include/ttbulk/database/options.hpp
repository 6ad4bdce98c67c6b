#pragma once

#include <string>

namespace ttbulk::database {

struct Options {
  // With or without its schema.
  std::string table;
  std::string query;
  // MySQL's 0000-00-00 is null, instead of rejecting its row.
  bool zero_dates_are_null = false;
};

}  // namespace ttbulk::database
