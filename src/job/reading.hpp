#pragma once

#include "job/comparison.hpp"
#include "job/feed.hpp"
#include "ttbulk/job/scan.hpp"

// What verify, checksum and export share.
namespace ttbulk::job {

// Scans, and tells `observer` how far it is. `most` bounds the rows that are expected.
void scan_space(target::Scanner& scanner, const Observer& observer,
                const target::Scanner::Visitor& visit, std::optional<std::uint64_t> most = {});

// The job's inputs, without the files that an import leaves among them.
[[nodiscard]] std::vector<std::string> list_inputs(const ImportOptions& options,
                                                   const iproto::Loop& loop);

// Opens a scanner, and says which route it takes.
[[nodiscard]] std::unique_ptr<target::Scanner> open_reader(iproto::Loop& loop,
                                                           const target::Options& options);

// An input that is converted as an import would, into a Comparison.
class ComparedInput {
 public:
  ComparedInput(const VerifyOptions& options, FieldSet excluded, const target::Description& target,
                iproto::Loop& loop);

  // Takes the rows that are converted by now, or with an observer waits for all.
  void take_ready();
  void take_rest(const Observer& observer);

  [[nodiscard]] Comparison& comparison() { return comparison_; }
  [[nodiscard]] const std::vector<std::string>& inputs() const { return inputs_; }
  [[nodiscard]] FieldSet generated_fields() const { return feed_.generated_fields(); }

 private:
  void take(std::unique_ptr<batch::RowChunk> chunk);

  ImportOptions options_;
  std::vector<std::string> inputs_;
  Feed feed_;
  Comparison comparison_;
  ledger::Counters counters_;
};

}  // namespace ttbulk::job
