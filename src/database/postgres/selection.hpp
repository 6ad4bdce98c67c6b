#pragma once

#include <string>
#include <vector>

#include "database/postgres/connection.hpp"
#include "database/postgres/values.hpp"
#include "ttbulk/database/table.hpp"

namespace ttbulk::database::postgres {

// The rows that --table or --query asks for.
struct Selection {
  // All but its stream.
  Table table;
  // For each column.
  std::vector<Type> types;
  std::string select;
};

// Opens the read-only transaction in which `select` is to run.
[[nodiscard]] Selection select_rows(Connection& connection, const Options& options);

}  // namespace ttbulk::database::postgres
