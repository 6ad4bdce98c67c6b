#pragma once

#include <optional>
#include <string>

#include "bench/rows.hpp"
#include "support/postgres_server.hpp"
#include "support/s3_server.hpp"

namespace ttbulk::bench {

// Where ttbulk finds the rows of a generated file.
enum class Source {
  file,
  s3,
  postgres,
  psql,  // The same table, which psql's \copy writes to ttbulk's stdin.
  dump,  // The file, which must be escaped text in zstd, is the one chunk of a MySQL Shell dump.
};

// Whether its server is installed.
[[nodiscard]] bool is_available(Source source);

// A file's rows, put where `source` says for as long as this lives.
class PlacedRows {
 public:
  PlacedRows(Source source, const std::string& path, const Shape& shape);

  // ttbulk's FILE, and what else it needs to read that.
  std::string name;
  test::Strings flags;
  test::Strings environment;
  // A command whose output is ttbulk's stdin; empty for none.
  test::Strings piped_from;

 private:
  void fill_table(const std::string& path, const Shape& shape);
  void write_dump(const std::string& path, const Shape& shape);

  std::optional<test::S3Server> s3_;
  std::optional<test::PostgresServer> postgres_;
  test::TempDir dump_;
};

}  // namespace ttbulk::bench
