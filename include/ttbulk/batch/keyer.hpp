#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ttbulk/batch/options.hpp"
#include "ttbulk/batch/row_chunk.hpp"
#include "ttbulk/target/target.hpp"

namespace ttbulk::batch {

// Gives converted rows their bucket and key hashes, and leaves out the rows of other parts.
// Each thread needs its own.
class Keyer {
 public:
  // `target` and `options` must outlive it. Without `hash_keys`, keys are hashed only for --part.
  Keyer(const target::Description& target, const Options& options, bool hash_keys = true);

  // For keys that each importer generates anew, which would give a line to any number of parts.
  void share_by_line() { by_line_ = true; }

  void apply(RowChunk& chunk);

  // False if a unique index has a collation, a path or a function, which its hash leaves out.
  [[nodiscard]] static bool compares_keys(const schema::Space& space);
  // The length of Row::other_keys.
  [[nodiscard]] static std::size_t other_key_count(const schema::Space& space);

  // The integer field by which rows are best sent: the bucket, or the start of a secondary index.
  [[nodiscard]] static std::optional<std::uint32_t> locality_field(
      const target::Description& target);

 private:
  void place(base::Row& row);
  [[nodiscard]] std::uint32_t compute_bucket();
  void check_given_bucket(base::Row& row, std::uint32_t computed) const;
  void check_for_lua(base::Row& row) const;
  [[nodiscard]] std::uint64_t hash_key(const schema::Index& index) const;
  void leave_to_other_parts(base::Row& row) const;

  const target::Description& target_;
  const schema::Space& space_;
  const Options& options_;
  bool hash_keys_;
  bool by_line_ = false;
  std::optional<std::uint32_t> locality_field_;
  std::vector<const schema::Index*> other_indexes_;
  std::vector<std::uint32_t> lua_doubles_;
  // The current row's fields, up to the last one that matters here.
  std::vector<std::string_view> fields_;
  std::vector<std::string_view> sharding_key_;
  base::Buffer placed_;
};

}  // namespace ttbulk::batch
