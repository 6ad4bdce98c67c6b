#pragma once

#include "cli/command_line.hpp"
#include "cli/table_list.hpp"
#include "ttbulk/job/import.hpp"
#include "ttbulk/job/tables.hpp"

namespace ttbulk::cli {

// What an import says when it ends.
class ImportReport {
 public:
  ImportReport(const CommandLine& line, const job::ImportOptions& job, bool quiet, bool json)
      : line_(line), job_(job), quiet_(quiet), json_(json) {}

  // The summary on stdout, then what went wrong on stderr. Returns the exit code.
  [[nodiscard]] int print(const job::ImportResult& result, const TableList& tables = {}) const;
  [[nodiscard]] int print(const job::TablesImport& result) const;

 private:
  const CommandLine& line_;
  const job::ImportOptions& job_;
  bool quiet_;
  bool json_;
};

}  // namespace ttbulk::cli
