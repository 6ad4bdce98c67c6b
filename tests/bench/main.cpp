#include <fcntl.h>
#include <fmt/format.h>
#include <getopt.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <thread>

#include "bench/report.hpp"
#include "support/deployment.hpp"
#include "ttbulk/base/error.hpp"

namespace ttbulk::bench {
namespace {

struct Options {
  long rows = 1'000'000;
  std::optional<long> large_rows;
  long repeats = 3;
  long large_repeats = 1;
  std::string chart;
  bool help = false;
  std::vector<Section> sections;
};

std::string usage() {
  std::string text =
      "usage: tests/bench/run.sh [flags] [section...]\n\n"
      "  --rows N           rows in an input (1000000)\n"
      "  --large-rows N     rows in a large input; 0 for none (10 x --rows)\n"
      "  --repeats N        runs of each work (3)\n"
      "  --large-repeats N  runs of each work on a large input (1)\n"
      "  --chart FILE       write an SVG chart of the sections cluster, crud and plain\n\n"
      "Sections, all by default:\n";
  for (const Section& section : all_sections()) {
    text += fmt::format("  {:<15} {}\n", section.name, section.title);
  }
  return text;
}

long count_of(std::string_view text, long least) {
  long count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc() || end != text.end() || count < least) {
    throw base::UsageError(fmt::format("expected a whole number from {}, not '{}'", least, text));
  }
  return count;
}

Options parse(int argc, char** argv) {
  constexpr std::array<option, 7> flags{{{"rows", required_argument, nullptr, 'n'},
                                         {"large-rows", required_argument, nullptr, 'l'},
                                         {"repeats", required_argument, nullptr, 'r'},
                                         {"large-repeats", required_argument, nullptr, 'R'},
                                         {"chart", required_argument, nullptr, 'c'},
                                         {"help", no_argument, nullptr, 'h'}}};
  Options options;
  for (int flag = 0; (flag = ::getopt_long(argc, argv, "h", flags.data(), nullptr)) != -1;) {
    if (flag == 'n') {
      options.rows = count_of(optarg, 1);
    } else if (flag == 'l') {
      options.large_rows = count_of(optarg, 0);
    } else if (flag == 'r') {
      options.repeats = count_of(optarg, 1);
    } else if (flag == 'R') {
      options.large_repeats = count_of(optarg, 1);
    } else if (flag == 'c') {
      options.chart = optarg;
    } else if (flag == 'h') {
      options.help = true;
    } else {
      throw base::UsageError("try --help");
    }
  }
  const std::vector<Section> known = all_sections();
  for (const std::string_view name : test::Strings(argv + optind, argv + argc)) {
    const auto section = std::ranges::find(known, name, &Section::name);
    if (section == known.end()) {
      throw base::UsageError(fmt::format("there is no section '{}'; try --help", name));
    }
    options.sections.push_back(*section);
  }
  if (options.sections.empty()) {
    options.sections = known;
  }
  return options;
}

class Benchmark {
 public:
  explicit Benchmark(const Options& options) : options_(options) {
    for (const Section& section : options.sections) {
      std::vector<Comparison>& table = tables_.emplace_back();
      for (const Line& line : section.lines) {
        if (!line.work.large || options.large_rows != 0) {
          table.push_back(
              {&line, series_of(line.work), line.peer ? series_of(*line.peer) : nullptr});
        }
      }
    }
  }

  // Each round runs every work once, so that a drift in the machine's speed touches all alike.
  // Returns whether every run left the right rows.
  bool run() {
    for (long round = 1; round <= options_.repeats; ++round) {
      run_round(false, fmt::format("{}/{}", round, options_.repeats));
    }
    for (long round = 1; round <= options_.large_repeats; ++round) {
      run_round(true, fmt::format("large {}/{}", round, options_.large_repeats));
    }
    return sound_;
  }

  void report() const {
    const std::string version = test::run({.arguments = {test::tarantool_binary(), "-V"}}).out;
    fmt::print("{}; {} cores, shared by the client and the servers.\n",
               version.substr(0, version.find('\n')), std::thread::hardware_concurrency());
    std::vector<const Series*> bars;
    for (std::size_t index = 0; index < tables_.size(); ++index) {
      const Section& section = options_.sections[index];
      fmt::print("{}", table_of(section.title, tables_[index]));
      for (const Comparison& row : tables_[index]) {
        for (const Series* bar : {row.own, row.peer}) {
          if (section.charted && bar != nullptr && !bar->work.large && bar->excuse.empty() &&
              !std::ranges::contains(bars, bar)) {
            bars.push_back(bar);
          }
        }
      }
    }
    fmt::print("{}", details_of(series_));
    if (!options_.chart.empty()) {
      base::File(options_.chart, O_WRONLY | O_CREAT | O_TRUNC).write(chart_of(bars));
    }
  }

 private:
  const Series* series_of(const Work& work) {
    const long size = work.large ? options_.large_rows.value_or(10 * options_.rows) : options_.rows;
    const long rows = work.rows != 0 ? work.rows : std::max(size / work.divisor, 1L);
    const auto found = std::ranges::find_if(series_, [&](const Series& series) {
      return series.work.name == work.name && series.rows == rows;
    });
    return found != series_.end() ? &*found : &series_.emplace_back(Series{work, rows});
  }

  void run_round(bool large, std::string_view label) {
    for (Series& series : series_) {
      if (series.work.cluster && !test::have_real_crud()) {
        series.excuse = "needs crud";
      } else if (!is_available(series.work.source)) {
        series.excuse = "needs its server";
      }
      if (series.work.large != large || !series.excuse.empty()) {
        continue;
      }
      fmt::print(stderr, "[{}] {}, {} rows: ", label, series.work.name, series.rows);
      try {
        series.samples.push_back(measure(series.work, series.rows, inputs_));
        fmt::print(stderr, "{:.3f} s\n", series.samples.back().seconds);
      } catch (const std::exception& failure) {
        fmt::print(stderr, "FAILED: {}\n", failure.what());
        series.excuse = "**failed**";
        sound_ = false;
      }
    }
  }

  const Options& options_;
  Inputs inputs_;
  std::deque<Series> series_;
  std::vector<std::vector<Comparison>> tables_;  // One for each of the options' sections.
  bool sound_ = true;
};

}  // namespace
}  // namespace ttbulk::bench

int main(int argc, char** argv) try {
  using namespace ttbulk::bench;
  const Options options = parse(argc, argv);
  if (options.help) {
    fmt::print("{}", usage());
    return 0;
  }
  Benchmark benchmark(options);
  const bool sound = benchmark.run();
  benchmark.report();
  return sound ? 0 : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "bench: %s\n", failure.what());
  return 2;
}
