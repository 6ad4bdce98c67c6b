// What is timed, beside what, and against which target.
#include "bench/plan.hpp"

namespace ttbulk::bench {
namespace {

Work large(Work work) {
  work.large = true;
  return work;
}

// The lines, and then the same at the large size.
std::vector<Line> at_both_sizes(const std::vector<Line>& lines) {
  std::vector<Line> all = lines;
  for (const Line& line : lines) {
    if (line.peer) {
      all.push_back({large(line.work), large(*line.peer), line.target});
    }
  }
  return all;
}

Line beside_own_replay(const Work& work) {
  Work peer = work;
  peer.name = "replay, " + work.name;
  peer.loader = Loader::replay;
  return {work, peer};
}

Line watched(const std::string& where, bool cluster) {
  return {{.name = "reader, import " + where, .cluster = cluster, .watched = true},
          Work{.name = cluster ? "reader, idle cluster" : "reader, idle instance",
               .loader = Loader::idle,
               .cluster = cluster,
               .watched = true},
          5,
          Measure::delay};
}

// Export, verify and checksum of the rows that `import` loads.
void add_reading(std::vector<Line>& lines, const Work& import, const std::string& where) {
  const auto reading = [&](const std::string& name, Loader loader) {
    return Work{.name = name + ", " + where,
                .loader = loader,
                .cluster = import.cluster,
                .replay = import.replay,
                .before = Before::finished_job};
  };
  Work dump = reading("", Loader::dump_script);
  dump.name = import.cluster ? "Lua dump through crud" : "Lua dump by net.box";
  const std::vector<Line> timed{{reading("export", Loader::export_csv), dump, 3},
                                {reading("verify", Loader::verify), import, 1},
                                {reading("checksum", Loader::checksum), import, 1}};
  lines.append_range(timed);
  for (const Line& line : import.cluster ? std::vector<Line>() : timed) {
    lines.push_back({large(line.work), {}, 100, Measure::memory});
    lines.push_back({large(line.work), line.work, 1.2, Measure::growth});
  }
}

}  // namespace

std::vector<Section> all_sections() {
  using enum Loader;
  const Work plain{.name = "ttbulk, plain, CSV"};
  const Work direct{.name = "ttbulk, direct", .cluster = true};
  const Work crud{.name = "ttbulk, crud", .cluster = true, .replay = Replay::crud};
  const Work plain_script{.name = "Lua in the server", .loader = script};
  const Work crud_script{.name = "Lua through crud", .loader = script, .cluster = true};
  const Work plain_replay{.name = "replay, plain", .loader = replay};
  const Work direct_replay{.name = "replay, direct", .loader = replay, .cluster = true};
  const Work sorted_replay{.name = "replay, direct, sorted",
                           .loader = replay,
                           .cluster = true,
                           .replay = Replay::sorted};
  const Work crud_replay{
      .name = "replay, crud", .loader = replay, .cluster = true, .replay = Replay::crud};

  const Work one_thread{.name = "dry run, 1 thread", .loader = dry_run, .flags = {"--threads=1"}};
  const Work two_threads{.name = "dry run, 2 threads", .loader = dry_run, .flags = {"--threads=2"}};
  const Work parser{.name = "fast-cpp-csv-parser", .loader = fccp};

  const test::Strings skip{"--onerror=skip"};
  const Work bad_rows{.name = "1% bad rows", .flags = skip, .bad_every = 100};
  const Work replace{.name = "replace every row", .before = Before::same_keys, .replace = true};
  const Work duplicates{.name = "all duplicates", .flags = skip, .before = Before::same_keys};
  Work fewer_duplicates = duplicates;
  fewer_duplicates.divisor = 4;
  const Work resume{
      .name = "no-op resume", .flags = {"--progress"}, .before = Before::finished_job};

  const Format gzip{.extension = "csv.gz", .compressor = "gzip"};
  const Format fixed{.extension = "txt", .delimiter = "", .header = false, .width = 40};
  const Format escaped{.extension = "pgtext", .delimiter = "\t", .header = false};
  const Format json_lines{.extension = "jsonl", .header = false, .json = true};
  const Format json_array{.extension = "json", .header = false, .json = true, .array = true};
  const test::Strings columns{"--columns=1+40,41+40,81+40,121+40,161+40,201+40,241+40,281+40"};

  const auto creating = [](const std::string& where, bool cluster) {
    return Line{{.name = "--create, " + where, .cluster = cluster, .before = Before::no_space},
                Work{.name = "import into that space, " + where,
                     .cluster = cluster,
                     .before = Before::created_space},
                1.5,
                Measure::time};
  };
  const Work truncating{.name = "--truncate", .before = Before::same_keys, .empties = true};
  const Work refreshing{.name = "--atomic --truncate",
                        .flags = {"--atomic", "--verbose"},
                        .before = Before::same_keys,
                        .empties = true};
  Work repeating = refreshing;
  repeating.name += ", the same rows";
  repeating.before = Before::finished_job;
  const Work adding{.name = "--atomic", .flags = {"--atomic", "--verbose"}};

  const Work from_s3{.name = "S3 on loopback", .source = Source::s3};
  const Format chunk{
      .extension = "pgtext.zst", .delimiter = "\t", .header = false, .compressor = "zstd"};

  std::vector<Line> reading;
  add_reading(reading, plain, "plain");
  add_reading(reading, direct, "direct");
  add_reading(reading, crud, "crud");

  return {
      {"cluster", "Router and two storages",
       at_both_sizes(
           {{direct, crud_script, 8}, {direct, direct_replay, 0.85}, {direct, sorted_replay}}),
       true},
      {"crud",
       "Through crud",
       {{crud, crud_script, 1.5}, {crud, crud_replay}, {large(crud), large(crud_script), 1.5}},
       true},
      {"plain", "Plain instance",
       at_both_sizes({{plain, plain_script, 4}, {plain, plain_replay, 0.85}}), true},
      {"dry-run", "Reading and converting",
       at_both_sizes({{one_thread, parser, 1.5}, {two_threads, one_thread, 1.6}})},
      {"errors",
       "Bad rows and existing keys",
       {{bad_rows, plain, 1.5, Measure::time},
        {replace, plain, 1.5, Measure::time},
        {duplicates, plain_script, 1, Measure::time},
        {duplicates, fewer_duplicates, 0.8}}},
      {"start",
       "Small jobs",
       {{{.name = "10-row file", .rows = 10},
         Work{.name = "ttbulk --version", .loader = version, .rows = 10},
         20,
         Measure::extra_time},
        {resume, plain, 0, Measure::time}}},
      {"memory",
       "Peak memory",
       {{plain, {}, 100, Measure::memory},
        {large(plain), {}, 100, Measure::memory},
        {large(plain), plain, 1.2, Measure::growth},
        {direct, {}, 100, Measure::memory},
        {large(direct), {}, 100, Measure::memory},
        {large(direct), direct, 1.2, Measure::growth},
        {duplicates, {}, 100, Measure::memory}}},
      {"shapes",
       "Other shapes",
       {beside_own_replay({.name = "200 columns", .shape = ShapeId::wide, .divisor = 20}),
        beside_own_replay({.name = "2 columns", .shape = ShapeId::narrow, .divisor = 2}),
        beside_own_replay({.name = "64 KiB values", .shape = ShapeId::big_values, .divisor = 500}),
        beside_own_replay(
            {.name = "random string keys", .shape = ShapeId::random_keys, .divisor = 4}),
        beside_own_replay({.name = "decimals", .shape = ShapeId::decimals, .divisor = 2}),
        beside_own_replay({.name = "vinyl", .engine = "vinyl", .divisor = 10}),
        {{.name = "all quoted", .format = {.quoted = true}}, plain},
        {{.name = "stdin", .piped_from = "cat"}, plain},
        {{.name = "20 ms round trip", .round_trip_ms = 20}, plain}}},
      {"latency",
       "A concurrent reader's delay, 99th percentile",
       {watched("on a plain instance", false), watched("by direct", true)}},
      {"formats",
       "Formats",
       {{plain, plain_replay},
        {{.name = "TSV", .format = {.extension = "tsv", .delimiter = "\t"}}, plain},
        {{.name = "escaped text", .format = escaped}, plain},
        {{.name = "fixed width", .format = fixed, .flags = columns}, plain},
        {{.name = "JSON Lines", .format = json_lines}, plain, 0.7},
        {{.name = "JSON array", .format = json_array}, plain},
        {{.name = "gzip", .format = gzip},
         Work{.name = "zcat into ttbulk", .format = gzip, .piped_from = "zcat"},
         1.2,
         Measure::time},
        {{.name = "zstd", .format = {.extension = "csv.zst", .compressor = "zstd"}}, plain}}},
      {"modes",
       "Load modes",
       {creating("plain", false),
        creating("direct", true),
        {truncating, plain, 0, Measure::time},
        {adding, plain, 0, Measure::time},
        {refreshing, plain, 0, Measure::time}}},
      {"pause",
       "The pause of --atomic",
       {{adding, {}, 0, Measure::step},
        {refreshing, {}, 0, Measure::step},
        {repeating, {}, 0, Measure::step}}},
      {"sources",
       "Other sources",
       {{from_s3, plain, 1.3, Measure::time},
        {large(from_s3), from_s3, 1.2, Measure::growth},
        {{.name = "PostgreSQL", .source = Source::postgres},
         Work{.name = "psql into ttbulk", .source = Source::psql},
         1},
        {{.name = "MySQL Shell dump", .format = chunk, .source = Source::dump}, plain}}},
      {"scan", "Export, verify and checksum", reading},
  };
}

}  // namespace ttbulk::bench
