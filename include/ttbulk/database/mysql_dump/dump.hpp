#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "ttbulk/database/mysql_dump/rows.hpp"
#include "ttbulk/database/options.hpp"
#include "ttbulk/database/table.hpp"

// The directories that MySQL Shell's util.dumpInstance, dumpSchemas and dumpTables write.
namespace ttbulk::database::mysql_dump {

inline constexpr const char* kNotBuilt =
    "this build has no MySQL dump source; build it with -DTTBULK_MYSQL_DUMP=ON";

struct Metadata;

struct TableName {
  std::string schema;
  std::string table;
  // What its files' names start with.
  std::string base;

  // schema.table
  [[nodiscard]] std::string shown() const;
  // For messages.
  [[nodiscard]] std::string described() const;
};

enum class Compression : std::uint8_t { none, gzip, zstd };

// A data file.
struct Chunk {
  std::string path;
  Compression compression = Compression::none;
  std::uint64_t file_bytes = 0;
  std::uint64_t unpacked_bytes = 0;
};

struct DumpedTable {
  TableName name;
  Declaration declaration;
  RowLayout layout;
  // In the order of their rows.
  std::vector<Chunk> chunks;
  // Of them all.
  std::uint64_t file_bytes = 0;
  // Old dumps do not count them.
  std::optional<std::uint64_t> rows;
  // What the user should know of it.
  std::vector<std::string> notes;
};

// Every failure is a base::Error.
class Dump {
 public:
  // Refuses a dump that is unfinished, or of a format that is not known.
  explicit Dump(const std::string& directory);
  ~Dump();

  // The one table that the options name, or that is the plain choice.
  [[nodiscard]] TableName choose_table(const Options& options) const;
  // The tables of the one schema that the options name, or that is the plain choice.
  [[nodiscard]] std::vector<TableName> choose_schema(const Options& options) const;

  // Refuses a table with a data file that is missing or cut short.
  [[nodiscard]] DumpedTable describe(const TableName& name, const Options& options,
                                     const std::stop_token& stop) const;

 private:
  // Those of one schema, or of all if `schema` is empty.
  [[nodiscard]] std::vector<TableName> tables_within(const std::string& schema) const;

  std::string directory_;
  std::unique_ptr<const Metadata> metadata_;
};

// The table that the options choose, as open_table() gives it.
[[nodiscard]] Table open_dump(const std::string& directory, const Options& options,
                              std::atomic<std::uint64_t>& bytes_read, const std::stop_token& stop);

}  // namespace ttbulk::database::mysql_dump
