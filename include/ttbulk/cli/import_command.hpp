#pragma once

#include <memory>

#include "ttbulk/job/import.hpp"

namespace ttbulk::cli {

class CommandLine;

struct ImportRequest {
  job::ImportOptions job;
  bool quiet = false;
  bool verbose = false;
  bool json = false;
};

// The arguments and flags of `ttbulk import`.
class ImportCommand {
 public:
  explicit ImportCommand(CommandLine& line);
  ~ImportCommand();

  // After parsing. Throws base::UsageError.
  [[nodiscard]] ImportRequest request();

 private:
  struct Flags;
  std::unique_ptr<Flags> flags_;
};

}  // namespace ttbulk::cli
