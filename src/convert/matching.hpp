#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "convert/settings.hpp"

namespace ttbulk::convert {

// Which column of one file feeds each field.
struct Matching {
  // What becomes of a record's cells beyond `width`, or by position beyond the fields.
  enum class Surplus : std::uint8_t { appended, dropped, rejected };

  // From the header or --fields; empty if neither names the columns.
  std::vector<std::string> names;
  std::uint32_t width = 0;
  // For each field. By position, a trailing one may have a column that most records lack.
  std::vector<std::optional<std::uint32_t>> columns;
  Surplus surplus = Surplus::dropped;
  // The column that Surplus::appended starts with.
  std::uint32_t first_surplus = 0;
  // How many fields every tuple has, whether or not the record reaches them.
  std::uint32_t min_fields = 0;
  // The columns that feed nothing, to be named once.
  std::vector<std::string> dropped;
};

// Follows --match, --fields and --set. `header` is empty where there is none. Throws base::Error,
// naming `file`, unless there is exactly one way to fill the required fields. A database's columns
// have no order to go by, so with `prefers_names` only a space without names is filled by position.
[[nodiscard]] Matching match_columns(const Settings& settings, const std::string& file,
                                     const std::vector<std::string>& header, std::uint32_t width,
                                     bool prefers_names = false);

}  // namespace ttbulk::convert
