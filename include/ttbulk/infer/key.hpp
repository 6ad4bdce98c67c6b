#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ttbulk/base/buffer.hpp"
#include "ttbulk/schema/space.hpp"

namespace ttbulk::infer {

using Key = std::vector<std::uint32_t>;

[[nodiscard]] bool can_index(schema::Type type);

// The fields that --key names. Throws base::UsageError.
[[nodiscard]] Key named_key(const schema::Space& space, std::span<const std::string> names);

// Adds the primary index, on a new last field if `key` is empty, and then the bucket's field and
// index.
void add_indexes(schema::Space& space, Key key, bool sharded);

// Appends bytes that two msgpack values share exactly if an index takes them for one key.
void append_key(std::string_view value, base::Buffer& out);

}  // namespace ttbulk::infer
