#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "bench/work.hpp"

namespace ttbulk::bench {

// How a work is set against its peer, and so what a target means.
enum class Measure {
  speed,       // Rows a second over the peer's: at least the target.
  time,        // Time over the peer's: at most.
  extra_time,  // Milliseconds more than the peer: at most.
  memory,      // Peak MiB, with no peer: at most.
  growth,      // Peak memory over the peer's: at most.
  delay,       // A concurrent reader's p99, in milliseconds: at most.
  step,        // The time of --atomic's step, with no peer.
};

// One row of a table.
struct Line {
  Work work;
  std::optional<Work> peer;
  double target = 0;  // Zero for none.
  Measure measure = Measure::speed;
};

struct Section {
  std::string_view name;  // For the command line.
  std::string_view title;
  std::vector<Line> lines;
  bool charted = false;
};

[[nodiscard]] std::vector<Section> all_sections();

}  // namespace ttbulk::bench
