#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace ttbulk::database {

namespace mysql_dump {
struct DumpedTable;
}

struct Options {
  // With or without its schema.
  std::string table;
  std::string query;
  // No more rows will be read than these.
  std::optional<std::uint64_t> limit;

  // The rest is for a MySQL Shell dump.
  std::string schema;
  // Taken if `table` is empty: the space's name.
  std::string likely_table;
  std::vector<std::string> excluded_tables;
  // 0000-00-00 is null, instead of rejecting its row.
  bool zero_dates_are_null = false;
  // The user has named the zone of times without an offset.
  bool zone_is_given = false;
  // The table to read, where a job has already found and checked it.
  std::shared_ptr<const mysql_dump::DumpedTable> dumped;
};

}  // namespace ttbulk::database
