#pragma once

#include <deque>
#include <string>
#include <vector>

#include "bench/plan.hpp"

namespace ttbulk::bench {

// All the runs of one work.
struct Series {
  Work work;
  long rows = 0;
  std::vector<Sample> samples;
  std::string excuse;  // Why there are no figures.

  [[nodiscard]] double median(double Sample::* figure) const;
  [[nodiscard]] double speed() const {
    return static_cast<double>(rows) / median(&Sample::seconds);
  }
};

// A Line with its runs.
struct Comparison {
  const Line* line;
  const Series* own;
  const Series* peer;  // May be null.
};

// These two give Markdown.
[[nodiscard]] std::string table_of(std::string_view title, const std::vector<Comparison>& rows);
[[nodiscard]] std::string details_of(const std::deque<Series>& all);

// An SVG bar chart of rows a second.
[[nodiscard]] std::string chart_of(std::vector<const Series*> bars);

}  // namespace ttbulk::bench
