#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "convert/matching.hpp"
#include "convert/settings.hpp"
#include "ttbulk/value/spec.hpp"

namespace ttbulk::convert {

// Where one field's values come from, and how they are read.
struct Feed {
  std::uint32_t field = 0;
  std::optional<std::uint32_t> column;
  const Constant* constant = nullptr;
  // The msgpack of a constant that is the same for the whole file.
  std::string encoded;
  value::Spec spec;
  bool accepts_null = true;
  // The text is a database's JSON, and is stored as what it stands for.
  bool is_json = false;
  // Null stands for SQL's NULL, so it cannot stand for JSON's too.
  bool null_is_taken = false;
};

// Throws base::UsageError for what is wrong with --fields and --set whatever the file.
void check_feeds(const Settings& settings);

// One for each field of `matching`. Throws base::Error if --fields or --set does not fit.
[[nodiscard]] std::vector<Feed> make_feeds(const Settings& settings, const Matching& matching,
                                           const reader::Source& source);

// Appends the value of a --set field for the record on `line`.
[[nodiscard]] value::Problem write_constant(const Feed& feed, const Stamp& stamp,
                                            const base::Origin& origin, std::uint64_t line,
                                            base::Buffer& out);

}  // namespace ttbulk::convert
