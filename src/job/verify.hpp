#pragma once

#include <exception>

#include "job/comparison.hpp"
#include "ttbulk/job/import.hpp"

namespace ttbulk::job {

// `import --verify`: keeps the rows that a run stores, and then looks for them in the space.
class StoredRows {
 public:
  // Throws if this user may not read the space.
  StoredRows(const target::Description& target, std::vector<std::string> inputs,
             iproto::Loop& loop);

  // Never throws, so that the import goes on; verify() reports a failure.
  void keep(std::span<const base::Row> rows);
  [[nodiscard]] Verification verify(const target::Options& options);

 private:
  iproto::Loop& loop_;
  Comparison comparison_;
  std::exception_ptr failure_;
};

}  // namespace ttbulk::job
