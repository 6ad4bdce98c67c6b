#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "ttbulk/base/file.hpp"
#include "ttbulk/batch/keyer.hpp"
#include "ttbulk/batch/row_chunk.hpp"

namespace ttbulk::job {

// Holds the rows to be retried while a resume checks the rest of the input, which a pipe shows only
// once. Beyond a few megabytes they wait in a nameless file.
class Parking {
 public:
  Parking(const target::Description& target, bool replace, std::filesystem::path directory);

  // Takes chunks in input order, and keeps their rows that are not ignored.
  void park(const batch::RowChunk& chunk);
  // Null when none is left. A row that a later, ignored line has replaced comes back as stored.
  [[nodiscard]] std::unique_ptr<batch::RowChunk> take();
  // From now on take() gives rows their keys and buckets for `target`, which may be a new space.
  void key_for(const target::Description& target, const batch::Options& options) {
    keyer_.emplace(target, options);
  }

 private:
  struct Lot {
    std::shared_ptr<const base::Origin> origin;
    // Empty if the rows are in the file.
    base::Buffer bytes;
    std::size_t size = 0;
  };

  void note_key(const base::Row& row);
  void spill(Lot& lot);

  const schema::Space& space_;
  bool replace_;
  std::filesystem::path directory_;
  std::deque<Lot> lots_;
  std::size_t bytes_in_memory_ = 0;
  std::optional<base::File> file_;
  std::optional<batch::Keyer> keyer_;
  bool rewound_ = false;
  // For each parked key, the last ignored line that has it.
  std::unordered_map<std::string, base::Position> overwritten_by_;
  // The same by key hash, which also joins keys that only the index takes for equal.
  std::unordered_map<std::uint64_t, base::Position> contested_by_;
};

}  // namespace ttbulk::job
