#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "ttbulk/schema/space.hpp"

namespace ttbulk::target {

enum class ShardingFunction : std::uint8_t { strcrc32, mpcrc32 };

// Takes a bare name, or the one that vshard's router gives the function.
[[nodiscard]] std::optional<ShardingFunction> parse_sharding_function(std::string_view name);

// As much as is known of how keys lead to buckets, and buckets to replica sets.
struct Sharding {
  static constexpr std::uint32_t kUnknownOwner = std::numeric_limits<std::uint32_t>::max();

  // 0 if unknown.
  std::uint32_t bucket_count = 0;
  // Unset where only the router can compute a bucket.
  std::optional<ShardingFunction> function;
  std::vector<std::uint32_t> key_fields;
  // The number of each bucket's replica set, by bucket id. Empty if unknown.
  std::vector<std::uint32_t> owners;
};

// Whether key_checksum() knows what vshard makes of every value of this type.
[[nodiscard]] bool can_hash(schema::Type type);

// vshard's checksum of a key's msgpack fields as a router would compute it; the bucket is this
// modulo the bucket count, plus one. Unset for a value whose form in Lua is not certain.
[[nodiscard]] std::optional<std::uint32_t> key_checksum(ShardingFunction function,
                                                        std::span<const std::string_view> key);

}  // namespace ttbulk::target
