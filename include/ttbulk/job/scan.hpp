#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ttbulk/job/import.hpp"
#include "ttbulk/job/verification.hpp"

// The commands that read a space. Each throws base::Error, or base::Interrupted, if it cannot
// finish.
namespace ttbulk::job {

struct Watch {
  const std::atomic<bool>& interrupted;
  // Rows that were read count as imported.
  Observer observer;
};

struct VerifyOptions {
  // What an import of the same input would be given.
  ImportOptions import;
  // Names, or numbers from 1.
  std::vector<std::string> excluded_fields;
  std::size_t most_listed = 100;
};

[[nodiscard]] Verification run_verify(const VerifyOptions& options, const Watch& watch);

struct ChecksumOptions : VerifyOptions {
  std::vector<std::string> spaces;
  // Adds the spaces whose names it matches.
  std::optional<std::string> pattern;
};

struct Checksum {
  std::string space;
  std::uint64_t sum = 0;
  std::uint64_t rows = 0;
  // The records that give no tuple, where the sum is that of an input.
  Verification rejects;
};

// Sums each space; or, if there are inputs, what they would leave in it.
void run_checksum(const ChecksumOptions& options, const Watch& watch,
                  const std::function<void(const Checksum&)>& report);

struct ExportOptions {
  target::Options target;
  // "-" is standard output.
  std::string file;
  // Empty: by the file's name.
  std::string format;
  // Empty: all of them.
  std::vector<std::string> fields;
  std::optional<std::uint64_t> limit;
  bool header = false;
  bool spreadsheet = false;
  // Also writes values that would not be imported as they are.
  bool lossy = false;
};

// Returns the number of rows.
std::uint64_t run_export(const ExportOptions& options, const Watch& watch);

}  // namespace ttbulk::job
