#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// The names that columns have as the fields of a space that was made for them.
namespace ttbulk::reader {

inline constexpr std::string_view kBucketName = "bucket_id";

// Without outer spaces, and with a space for each run of what Tarantool refuses in a name.
[[nodiscard]] std::string tidy_name(std::string_view name);

// Tidy and distinct: an empty name becomes column_N, and a repeated one gets _2, _3 and so on.
// With `sharded`, bucket_id becomes source_bucket_id.
[[nodiscard]] std::vector<std::string> field_names(std::span<const std::string> columns,
                                                   bool sharded);

}  // namespace ttbulk::reader
