#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ttbulk/convert/converter.hpp"
#include "ttbulk/job/scan.hpp"
#include "ttbulk/schema/space.hpp"

// Looking at an input without loading it.
namespace ttbulk::job {

// What a design must suit.
struct Destination {
  // Where no server is asked.
  schema::Version server{3, 0};
  bool sharded = false;

  bool operator==(const Destination&) const = default;
};

// The space that --create would make.
[[nodiscard]] schema::Space run_schema(const ImportOptions& options, const Destination& destination,
                                       const Watch& watch);

struct Preview {
  struct Row {
    std::uint64_t line = 0;
    // Each field's value as text, or nothing for null.
    std::vector<std::optional<std::string>> values;
    // Set in their place for a row that is rejected or dropped.
    std::string reason;
  };

  std::size_t files = 0;
  bool scripted = false;
  // Of the first file, like all below.
  std::shared_ptr<const reader::Source> source;
  schema::Space space;
  std::vector<convert::Supply> supplies;
  std::vector<Row> rows;
};

// Converts the first `rows` rows for the server's space, or with no address for a designed one.
[[nodiscard]] Preview run_preview(ImportOptions options, const Destination& destination,
                                  std::size_t rows, const Watch& watch);

}  // namespace ttbulk::job
