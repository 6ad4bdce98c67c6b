#include "bench/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace ttbulk::bench {
namespace {

std::string count_text(double count) {
  return count >= 999'500 ? fmt::format("{:.3g}M", count / 1e6)
         : count >= 1e3   ? fmt::format("{:.3g}k", count / 1e3)
                          : fmt::format("{:.0f}", count);
}

std::string rows_text(const Series& series) { return count_text(static_cast<double>(series.rows)); }

std::string time_text(double seconds) {
  return seconds < 0.1 ? fmt::format("{:.1f} ms", seconds * 1e3) : fmt::format("{:.2f} s", seconds);
}

double figure_of(const Series& series, Measure measure) {
  switch (measure) {
    case Measure::speed:
      return series.speed();
    case Measure::time:
    case Measure::extra_time:
      return series.median(&Sample::seconds);
    case Measure::memory:
    case Measure::growth:
      return series.median(&Sample::peak_mib);
    case Measure::step:
      return series.median(&Sample::step_seconds);
    case Measure::delay:
      break;
  }
  return series.median(&Sample::p99_ms);
}

std::string figure_text(const Series& series, Measure measure) {
  if (!series.excuse.empty()) {
    return series.excuse;
  }
  const double figure = figure_of(series, measure);
  return measure == Measure::speed   ? count_text(figure) + " rows/s"
         : measure == Measure::delay ? fmt::format("{:.1f} ms", figure)
         : measure == Measure::memory || measure == Measure::growth
             ? fmt::format("{:.1f} MiB", figure)
             : time_text(figure);
}

// The cells "Ratio", "Target" and "Met".
std::string verdict_of(const Comparison& row) {
  const Measure measure = row.line->measure;
  const double target = row.line->target;
  const std::string_view unit = measure == Measure::memory       ? " MiB"
                                : measure == Measure::delay      ? " ms"
                                : measure == Measure::extra_time ? " ms more"
                                                                 : "x";
  const std::string goal =
      target == 0 ? ""
                  : fmt::format("{} {}{}", measure == Measure::speed ? "≥" : "≤", target, unit);
  if (!row.own->excuse.empty() || (row.peer != nullptr && !row.peer->excuse.empty())) {
    return fmt::format(" | {} | ", goal);
  }
  const double own = figure_of(*row.own, measure);
  const double peer = row.peer != nullptr ? figure_of(*row.peer, measure) : 1;
  const double judged = measure == Measure::extra_time ? (own - peer) * 1e3
                        : measure == Measure::delay    ? own
                                                       : own / peer;
  const bool met = measure == Measure::speed ? judged >= target : judged <= target;
  const std::string ratio = row.peer == nullptr              ? ""
                            : measure == Measure::extra_time ? fmt::format("{:+.1f} ms", judged)
                                                             : fmt::format("{:.2f}x", own / peer);
  return fmt::format("{} | {} | {}", ratio, goal, target == 0 ? "" : met ? "yes" : "**no**");
}

}  // namespace

double Series::median(double Sample::* figure) const {
  std::vector<Sample> sorted = samples;
  std::ranges::sort(sorted, {}, figure);
  return (sorted.at((sorted.size() - 1) / 2).*figure + sorted.at(sorted.size() / 2).*figure) / 2;
}

std::string table_of(std::string_view title, const std::vector<Comparison>& rows) {
  std::string text = fmt::format(
      "\n### {}\n\n| Work | Rows | Result | Peer | Peer's result | Ratio | Target | Met |\n"
      "|---|--:|--:|---|--:|--:|---|---|\n",
      title);
  for (const Comparison& row : rows) {
    std::string peer = " | ";
    if (row.peer != nullptr) {
      peer = fmt::format("{}{} | {}", row.peer->work.name,
                         row.peer->rows == row.own->rows ? "" : ", " + rows_text(*row.peer),
                         figure_text(*row.peer, row.line->measure));
    }
    text += fmt::format("| {} | {} | {} | {} | {} |\n", row.own->work.name, rows_text(*row.own),
                        figure_text(*row.own, row.line->measure), peer, verdict_of(row));
  }
  return text;
}

std::string details_of(const std::deque<Series>& all) {
  std::string text =
      "\n### Every work\n\n"
      "| Work | Rows | Runs | Median | Fastest | Slowest | Input MB/s | Client CPU | Peak MiB |\n"
      "|---|--:|--:|--:|--:|--:|--:|--:|--:|\n";
  const auto whole = [](double value) { return value == 0 ? "" : fmt::format("{:.0f}", value); };
  for (const Series& series : all) {
    if (series.excuse.empty() && series.work.loader != Loader::idle) {
      const auto [fastest, slowest] = std::ranges::minmax(series.samples, {}, &Sample::seconds);
      const double seconds = series.median(&Sample::seconds);
      const double cpu = series.median(&Sample::cpu_seconds);
      text += fmt::format("| {} | {} | {} | {} | {} | {} | {} | {} | {} |\n", series.work.name,
                          rows_text(series), series.samples.size(), time_text(seconds),
                          time_text(fastest.seconds), time_text(slowest.seconds),
                          whole(fastest.megabytes / seconds), cpu == 0 ? "" : time_text(cpu),
                          whole(series.median(&Sample::peak_mib)));
    }
  }
  return text;
}

std::string chart_of(std::vector<const Series*> bars) {
  constexpr int pitch = 24;
  constexpr double longest = 400;
  std::ranges::sort(bars, {},
                    [](const Series* bar) { return std::pair(!bar->work.cluster, -bar->speed()); });
  double top_speed = 0;
  for (const Series* bar : bars) {
    top_speed = std::max(top_speed, bar->speed());
  }
  std::string body;
  int y = 0;
  const Series* previous = nullptr;
  for (const Series* bar : bars) {
    if (previous == nullptr || previous->work.cluster != bar->work.cluster) {
      body += fmt::format(
          "<text x='12' y='{}' font-weight='bold'>{}: rows a second, {} rows</text>\n",
          y += pitch + 8, bar->work.cluster ? "Router and two storages" : "Plain instance",
          rows_text(*bar));
    }
    previous = bar;
    y += pitch;
    const long length = std::lround(bar->speed() / top_speed * longest);
    body += fmt::format(
        "<text x='162' y='{0}' text-anchor='end'>{1}</text>"
        "<rect x='170' y='{2}' width='{3}' height='16' fill='{4}'/>"
        "<text x='{5}' y='{0}'>{6}</text>\n",
        y, bar->work.name, y - 13, length,
        bar->work.loader == Loader::ttbulk ? "#1f6feb" : "#afb8c1", 176 + length,
        count_text(bar->speed()));
  }
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='640' height='{}' font-family='sans-serif' "
      "font-size='13'>\n<rect width='100%' height='100%' fill='white'/>\n{}</svg>\n",
      y + pitch, body);
}

}  // namespace ttbulk::bench
