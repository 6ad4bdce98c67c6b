#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "bench/rows.hpp"
#include "support/temp_dir.hpp"
#include "support/util.hpp"

namespace ttbulk::bench {

// How rows are spelled in a file.
struct Format {
  std::string_view extension = "csv";
  std::string_view delimiter = ",";
  bool header = true;
  bool quoted = false;          // Every value is in quotes.
  bool json = false;            // Rows are objects.
  bool array = false;           // The objects are members of one array.
  std::size_t width = 0;        // Values are padded to this width.
  std::string_view compressor;  // A program that takes -c.
};

enum class Replay {
  box,     // bench_put() on each master, rows in input order.
  sorted,  // The same, with windows of rows sorted by bucket.
  crud,    // crud.insert_many() on the router.
};

struct Data {
  ShapeId shape = ShapeId::standard;
  long rows = 0;
  unsigned edition = 0;
  long bad_every = 0;  // Each row whose number this divides has a key that is no number.
};

// Generated files, and the content that loading them must give.
struct Input {
  test::Strings paths;
  Content content;
};

// Makes each input on first use, and keeps it for the whole run.
class Inputs {
 public:
  const Input& text(const Data& data, const Format& format, bool with_bucket_id);
  // IPROTO requests, a file for each connection. `owners[bucket - 1]` is the index of the master
  // that has the bucket; it is empty for a plain instance.
  const Input& requests(const Data& data, Replay replay, const std::vector<std::size_t>& owners);

 private:
  test::TempDir directory_;
  std::map<std::string, Input> made_;
};

// The one space that every loader fills.
inline constexpr std::string_view kSpace = "bench";

}  // namespace ttbulk::bench
