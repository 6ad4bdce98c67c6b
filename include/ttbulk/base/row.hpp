#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace ttbulk::base {

// A line of the job's input, ordered across files. In the first file it is the line number.
using Position = std::uint64_t;

inline constexpr unsigned kLineBits = 40;
inline constexpr std::uint64_t kLastLine = (std::uint64_t{1} << kLineBits) - 1;

constexpr Position position_of(std::uint64_t file, std::uint64_t line) {
  return file << kLineBits | line;
}
constexpr std::uint64_t file_of(Position position) { return position >> kLineBits; }
constexpr std::uint64_t line_of(Position position) { return position & kLastLine; }

// "17", or "b.csv:17" where the job has several `inputs`.
[[nodiscard]] std::string position_text(Position position, std::span<const std::string> inputs);

// One record on its way from the input to its verdict. The views point into its chunk.
struct Row {
  enum class State : std::uint8_t {
    // Known not to be on the server.
    ready,
    // Sent, and not answered yet.
    sent,
    // May or may not be on the server.
    in_doubt,
    // The states from here on are final.
    stored,
    rejected,
    skipped,
    // An earlier run settled it.
    ignored,
  };

  Position position = 0;
  std::string_view original;
  // Hashes the original bytes without their line ending.
  std::uint64_t digest = 0;
  // Of a rejected row.
  std::unique_ptr<std::string> reason;
  std::string_view tuple;
  // Hashes the primary key; equal keys have equal hashes. 0 where the server picks the key.
  std::uint64_t key = 0;
  // The same for each of the space's other unique indexes.
  const std::uint64_t* other_keys = nullptr;
  std::uint32_t extra_lines = 0;
  // 0 where the router computes it, or the space is not sharded.
  std::uint32_t bucket = 0;
  // Rows that are close in this are close in the index that costs the server most.
  std::uint32_t locality = 0;
  State state = State::ready;
  bool unparsed : 1 = false;
  bool lacks_line_ending : 1 = false;
  // Its bucket came with the input, and is not the one that its key leads to.
  bool own_bucket : 1 = false;
  // Its key was reserved from a sequence.
  bool reserved_key : 1 = false;
  // It was in doubt and not found, so a late first attempt may still make it a duplicate.
  bool suspect : 1 = false;
  bool rechecked : 1 = false;
  // A retried row whose key a later, settled line may share in another spelling.
  bool contested : 1 = false;
  // Skipped for now: it is looked at again on resume.
  bool deferred : 1 = false;

  [[nodiscard]] bool settled() const { return state >= State::stored; }
  void reject(std::string why) {
    state = State::rejected;
    reason = std::make_unique<std::string>(std::move(why));
  }
};

}  // namespace ttbulk::base
