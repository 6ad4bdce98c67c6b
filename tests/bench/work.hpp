#pragma once

#include <string>
#include <string_view>

#include "bench/inputs.hpp"
#include "bench/sources.hpp"

namespace ttbulk::bench {

enum class Loader {
  ttbulk,
  dry_run,  // ttbulk --dry-run
  version,  // ttbulk --version
  script,   // Lua: inside a plain instance, or a net.box client of a cluster.
  replay,
  fccp,
  idle,  // Nothing is loaded.
  // These read what an import has left.
  export_csv,
  verify,
  checksum,
  dump_script,  // Lua: a net.box client.
};

// What the space and the working directory hold when the clock starts.
enum class Before {
  nothing,
  no_space,
  created_space,  // Empty, as --create designs it from the input.
  same_keys,      // Every key, with other values.
  finished_job,   // The rows and files of the same import.
};

// One thing to time.
struct Work {
  std::string name;  // Works with the same name and size are the same, and share their runs.
  Loader loader = Loader::ttbulk;
  bool cluster = false;
  Replay replay = Replay::box;  // Replay::crud also sends ttbulk through crud.
  ShapeId shape = ShapeId::standard;
  Format format;
  Source source = Source::file;
  test::Strings flags;
  std::string_view piped_from;  // A program that writes the file to stdin.
  std::string_view engine = "memtx";
  int round_trip_ms = 0;
  long bad_every = 0;
  Before before = Before::nothing;
  bool replace = false;
  bool empties = false;  // --truncate
  bool watched = false;  // A reader measures its own delay meanwhile.
  // The size: `rows` if given, or else --rows or --large-rows over `divisor`.
  long rows = 0;
  long divisor = 1;
  bool large = false;
};

struct Sample {
  double seconds = 0;
  double megabytes = 0;    // Of the text input.
  double cpu_seconds = 0;  // These two are for loaders that are processes of their own.
  double peak_mib = 0;
  double p99_ms = 0;
  double step_seconds = 0;  // Of an --atomic import with --verbose.
};

// Does the work once, on servers started for it. Throws unless they then hold the right rows.
[[nodiscard]] Sample measure(const Work& work, long rows, Inputs& inputs);

}  // namespace ttbulk::bench
