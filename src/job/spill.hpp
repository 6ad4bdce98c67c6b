#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "ttbulk/base/buffer.hpp"
#include "ttbulk/base/file.hpp"
#include "ttbulk/base/row.hpp"

namespace ttbulk::job {

// A row under the bytes that it is matched by.
struct Keyed {
  std::uint64_t hash = 0;
  base::Position position = 0;
  std::string_view key;
  std::string_view tuple;
};

// Any number of rows in a few MiB of memory: they are dealt into parts by their hashes, and the
// parts overflow into a nameless temporary file.
class Spill {
 public:
  static constexpr std::size_t kParts = 256;

  // Each level deals by other bits of the hash.
  explicit Spill(unsigned level = 0) : level_(level) {}

  void add(const Keyed& row);
  // Once there is a file, moves all the rows there and frees their memory.
  void seal();
  // In the order in which they were added.
  void read(std::size_t part, const std::function<void(const Keyed&)>& visit);
  void read_all(const std::function<void(const Keyed&)>& visit);

  [[nodiscard]] std::uint64_t bytes(std::size_t part) const { return parts_[part].bytes; }
  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  [[nodiscard]] unsigned level() const { return level_; }

 private:
  struct Block {
    std::uint64_t offset;
    std::size_t size;
  };
  struct Part {
    std::vector<Block> blocks;
    // Of its block in `tails_`.
    std::size_t used = 0;
    std::uint64_t bytes = 0;
  };

  [[nodiscard]] char* tail_of(std::size_t part);
  void flush_tail(std::size_t part);
  void write_block(std::size_t part, std::string_view bytes);

  unsigned level_;
  std::vector<Part> parts_{kParts};
  base::Buffer tails_;
  std::optional<base::File> file_;
  std::uint64_t file_size_ = 0;
  std::uint64_t rows_ = 0;
  base::Buffer block_;
};

// Whether two of its rows have one key.
[[nodiscard]] bool has_repeat(Spill& spill);

// Which of several rows with one key counts.
enum class Repeats : std::uint8_t { first, last, all };

// Is given a row of ours and the row of theirs with its key; either may be null. Under
// Repeats::all the first row with a key stands in for the others.
using Pairing = std::function<void(const Keyed* ours, const Keyed* theirs)>;

// Pairs each row of theirs with at most one of ours, in no particular order.
void join(Spill& ours, Spill& theirs, Repeats repeats, const Pairing& visit);

}  // namespace ttbulk::job
