#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "ttbulk/database/options.hpp"
#include "ttbulk/io/stream.hpp"

namespace ttbulk::database {

// The format of a column that holds a database's own JSON, in which `$date` is a key like any
// other. An array without it is JSON in which Extended JSON stands for dates, decimals and so on.
inline constexpr std::string_view kJsonFormat = "json";

struct Column {
  std::string name;
  // The Tarantool type that holds its values exactly, and their form, both as --fields spells them.
  // A JSON column is `any` with kJsonFormat. The type is empty if the source does not say.
  std::string type;
  std::string format;
  bool nullable = true;
};

// What a database says of its rows.
struct Declaration {
  // The table's name; empty for a query.
  std::string name;
  std::vector<Column> columns;
  // The primary key's columns; empty if there is none.
  std::vector<std::string> key;
  // Its rows may change between two runs of a job. They come in the order of the key, if any.
  bool live = false;
};

// Rows that the source itself refuses. One thread may add while another takes.
class Rejections {
 public:
  struct Entry {
    // Counted from 1, without the header.
    std::uint64_t row;
    std::string reason;
  };

  // In row order, before the row's last byte is handed out. A row's first reason stands.
  void add(std::uint64_t row, std::string reason);
  [[nodiscard]] std::vector<Entry> take_through(std::uint64_t row);

 private:
  std::mutex mutex_;
  std::deque<Entry> entries_;
};

// A table or a query's result, being read.
struct Table {
  Declaration declaration;
  // CSV with a header, in which a bare empty cell is null and an empty line is a row. Values are
  // spelled as the import of a CSV file reads them by default: text in UTF-8, binary as it is,
  // dates in ISO 8601. A rejected row is in it like any other.
  std::unique_ptr<io::Stream> csv;
  std::shared_ptr<Rejections> rejections = std::make_shared<Rejections>();
  // What was assumed, for the user.
  std::vector<std::string> notes;
  // How much there is to read, in any unit, or 0 if that is unknown.
  std::uint64_t size = 0;
};

// `name` is a PostgreSQL URL, secrets and all, or the directory of a MySQL Shell dump. `done` grows
// towards Table::size and must outlive the table. Waits end with base::Interrupted once `stop` is
// requested.
[[nodiscard]] Table open_table(const std::string& name, const Options& options,
                               std::atomic<std::uint64_t>& done, const std::stop_token& stop);

}  // namespace ttbulk::database
