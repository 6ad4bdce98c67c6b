#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ttbulk/job/import.hpp"
#include "ttbulk/job/scan.hpp"

// Jobs over the tables of a dump's schema, each of which goes with the space of its name.
// `options` has the dump as its one input, and no space.
namespace ttbulk::job {

// The compressed chunks that an import of one table of a dump among `inputs` would read, unless
// import_tables() has checked them.
[[nodiscard]] std::vector<std::string> unchecked_archives(const ImportOptions& options,
                                                          const std::vector<std::string>& inputs);

struct TablesImport {
  struct Table {
    std::string space;
    // Unset if the job stopped before it.
    std::optional<ImportResult> result;
  };

  std::vector<Table> tables;
  // Its ending is the last table's, and its files are patterns where each table has one.
  ImportResult total;
};

// Checks every table before it writes the first, and stops at one that does not reach its end.
// Failures are reported as by run_import().
[[nodiscard]] TablesImport import_tables(const ImportOptions& options, const Watch& watch);

struct TablesVerification {
  struct Table {
    std::string space;
    Verification result;
  };

  std::vector<Table> tables;
  Verification total;
};

[[nodiscard]] TablesVerification verify_tables(const VerifyOptions& options, const Watch& watch);

}  // namespace ttbulk::job
