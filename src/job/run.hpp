#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "job/start.hpp"
#include "job/verify.hpp"
#include "ttbulk/target/masters.hpp"

namespace ttbulk::job {

// Says which route was taken. A wrong address or password fails at once; only a server that says
// it is starting is waited for.
[[nodiscard]] std::unique_ptr<target::Target> connect(const ImportOptions& options,
                                                      iproto::Loop& loop, ImportResult& result);
[[nodiscard]] std::unique_ptr<target::Masters> connect_masters(const ImportOptions& options,
                                                               iproto::Loop& loop);

// Copies each pipe among `inputs` to `directory`, so that all can be read more than once.
void spool_pipes(const std::vector<std::string>& inputs, const std::filesystem::path& directory,
                 const iproto::Loop& loop);

// What the stages of an import that writes have in common.
struct Run {
  const ImportOptions& options;
  const std::vector<std::string>& inputs;
  ledger::ProgressFile& file;
  iproto::Loop& loop;
  const std::atomic<bool>& interrupted;
  const Observer& observer;
  ImportResult& result;
  // Under --verify, the rows of the last load().
  std::optional<StoredRows> stored;

  // Throws if --verify could not be done afterwards.
  void prepare(const target::Description& target);
  // For a load that reads its input once: a damaged archive must not store altered rows.
  void check_archives() const;
  // Returns whether the end of the input was reached. With `staged`, the success files are drafts.
  bool load(Start start, target::Target& target, bool staged = false);
  void verify();
  // Repeats `work` after trouble that may pass, so it must be safe to repeat.
  void retrying(target::Masters& masters, const std::function<void()>& work);
  // Refuses to let an input with no good row take the place of a space's rows, unless that was
  // asked.
  void check_not_empty(const ledger::Counters& rows) const;
};

}  // namespace ttbulk::job
