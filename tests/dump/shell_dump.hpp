#pragma once

#include <map>
#include <string>
#include <vector>

#include "expect.hpp"

namespace ttbulk::test {

// Each chunk's rows, by partition; the name is empty where there are no partitions.
using Chunks = std::map<std::string, Strings>;

[[nodiscard]] inline Chunks chunks_of(Strings rows) { return {{"", std::move(rows)}}; }
[[nodiscard]] inline Chunks one_chunk(const std::string& rows) {
  return chunks_of(Strings(1, rows));
}

struct DumpTable {
  std::string name = "item";
  // What CREATE TABLE has in parentheses. Empty for a dump of data alone.
  std::string ddl = "`id` int unsigned NOT NULL, `v` varchar(40), PRIMARY KEY (`id`)";
  Strings columns = {"id", "v"};
  Chunks chunks = chunks_of({"1\ta\n", "2\t\\N\n3\t\n"});
  // JSON that is merged into the table's metadata.
  std::string patch = "{}";
  std::string schema = "shop";
};

struct DumpSpec {
  std::vector<DumpTable> tables = std::vector<DumpTable>(1);
  // tsv, tsv.gz or tsv.zst.
  std::string extension = "tsv";
  // Format 1.0.0, which counts neither rows nor a chunk's bytes, and keeps some keys elsewhere.
  bool old = false;
  // JSON that is merged into @.json.
  std::string patch = "{}";
};

// Writes the directory "dump" in `dir`, as MySQL Shell would.
void write_dump(const TempDir& dir, const DumpSpec& spec = {});

// Rows of the default table, with ids from `first`.
[[nodiscard]] std::string numbered_rows(long first, long count);

// ttbulk COMMAND URI dump WORDS, in `dir`.
[[nodiscard]] Command on_dump(const std::string& command, Deployment& servers, const TempDir& dir,
                              const Strings& words);

// A name that no space has yet.
[[nodiscard]] std::string new_name();

}  // namespace ttbulk::test
