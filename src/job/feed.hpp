#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>
#include <vector>

#include "ttbulk/batch/row_chunk.hpp"
#include "ttbulk/convert/converter.hpp"
#include "ttbulk/job/import.hpp"
#include "ttbulk/ledger/progress.hpp"
#include "ttbulk/reader/input.hpp"
#include "ttbulk/target/target.hpp"

namespace ttbulk::job {

// Reads, converts and keys the input on its own threads. They take turns at the one reader, work on
// their chunks side by side, and the chunks come out in input order.
class Feed {
 public:
  // Rows that `earlier` has settled come out ignored, and those it left in doubt come out so.
  // With `again`, the user has already been told what is assumed of the input.
  Feed(const ImportOptions& options, const target::Description& target, ledger::Progress earlier,
       iproto::Loop& loop, bool again = false);
  ~Feed();

  // The next chunk, or null if there is none yet. Throws where the input failed.
  [[nodiscard]] std::unique_ptr<batch::RowChunk> poll();
  // Null only at the end.
  [[nodiscard]] std::unique_ptr<batch::RowChunk> next();
  [[nodiscard]] bool ended() const { return ended_; }
  void recycle(std::unique_ptr<batch::RowChunk> chunk);

  // Waits for the top of the input, and returns how its columns feed the fields.
  [[nodiscard]] std::string mapping();
  // After mapping(): what the input says of its rows, if it is a database.
  [[nodiscard]] const std::optional<database::Declaration>& declaration() const {
    return declaration_;
  }
  [[nodiscard]] bool generates_keys() const { return converter_.generates_keys(); }
  [[nodiscard]] std::vector<std::uint32_t> generated_fields() const {
    return converter_.generated_fields();
  }
  // The share of the input that its first `rows` rows make up, or a negative number.
  [[nodiscard]] double fraction(std::uint64_t rows) const;

 private:
  // With neither member set, the end of the input.
  struct Slot {
    std::unique_ptr<batch::RowChunk> chunk;
    std::exception_ptr failure;
  };
  struct Worker;

  void work(const std::stop_token& stop);
  [[nodiscard]] std::unique_ptr<batch::RowChunk> build_chunk(Worker& worker,
                                                             const convert::Plan& plan, bool first);
  [[nodiscard]] bool can_skip_conversion(const reader::RecordChunk& records) const;
  void publish(std::uint64_t number, Slot slot);

  const ImportOptions& options_;
  const target::Description& target_;
  const ledger::Progress earlier_;
  iproto::Loop& loop_;
  std::stop_source stop_;
  convert::Converter converter_;
  bool ended_ = false;

  std::mutex input_mutex_;
  reader::Input input_;
  std::uint64_t chunks_read_ = 0;
  bool input_done_ = false;
  // Written before the first slot is published.
  std::string mapping_;
  std::optional<database::Declaration> declaration_;
  std::atomic<std::uint64_t> rows_read_ = 0;

  std::mutex mutex_;
  std::condition_variable_any has_room_;
  std::map<std::uint64_t, Slot> slots_;
  std::size_t slot_bytes_ = 0;
  bool last_published_ = false;
  std::uint64_t next_slot_ = 0;
  std::vector<std::unique_ptr<batch::RowChunk>> spare_;

  std::vector<std::jthread> workers_;
};

}  // namespace ttbulk::job
