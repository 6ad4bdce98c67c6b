#include "database/postgres/open.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "database/csv.hpp"
#include "database/postgres/selection.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::database::postgres {
namespace {

using std::chrono::milliseconds;

constexpr std::size_t kBlockBytes = std::size_t{64} << 10U;
// The server sends a few kilobytes at a time, and each pause in between would end a chunk.
constexpr milliseconds kLeastPatience{5};

// Where the cell that starts at `from` ends, in a row that has its line ending.
std::size_t cell_end(std::string_view row, std::size_t from) {
  while (row[from] == '"') {
    from = std::min(row.find('"', from + 1), row.size() - 2) + 1;
  }
  while (from + 1 < row.size() && row[from] != ',') {
    ++from;
  }
  return from;
}

// The server's CSV, with the cells respelled that a plain import would not read as they are.
class Rows final : public io::Stream {
 public:
  Rows(std::unique_ptr<Connection> connection, std::vector<Type> types, const Table& table,
       std::atomic<std::uint64_t>& done)
      : connection_(std::move(connection)),
        types_(std::move(types)),
        columns_(table.declaration.columns),
        rejections_(table.rejections),
        done_(done) {
    while (!types_.empty() && !types_.back().needs_respelling()) {
      types_.pop_back();
    }
    append_header(block_, table.declaration);
  }

  std::size_t read(char* into, std::size_t count) override {
    while (!ready({})) {
    }
    if (taken_ == block_.size() && failure_) {
      std::rethrow_exception(failure_);
    }
    const std::size_t got = block_.view().copy(into, count, taken_);
    taken_ += got;
    return got;
  }

  bool ready(milliseconds patience) override {
    if (taken_ == block_.size() && !ended_) {
      block_.clear();
      taken_ = 0;
      const std::uint64_t before = rows_;
      try {
        refill(std::max(patience, kLeastPatience));
      } catch (const base::Error&) {
        failure_ = std::current_exception();
        ended_ = true;
      }
      done_.fetch_add(rows_ - before, std::memory_order_relaxed);
    }
    return taken_ != block_.size() || ended_;
  }

 private:
  void refill(milliseconds patience) {
    while (block_.size() < kBlockBytes && !ended_) {
      std::string_view row;
      const Connection::Copy state = connection_->take_row(row);
      if (state == Connection::Copy::row) {
        append_row(row);
      } else if (state == Connection::Copy::end) {
        ended_ = true;
        // Lets go of the snapshot and the lock.
        connection_.reset();
      } else if (!block_.empty() || !connection_->receive(patience)) {
        return;
      }
    }
  }

  void append_row(std::string_view row) {
    ++rows_;
    std::size_t copied = 0;
    std::size_t begin = 0;
    for (std::size_t column = 0; column < types_.size() && begin < row.size(); ++column) {
      const std::size_t end = cell_end(row, begin);
      if (end != begin && types_[column].needs_respelling()) {
        block_.append(row.substr(copied, begin - copied));
        append_respelled(column, row.substr(begin, end - begin));
        copied = end;
      }
      begin = end + 1;
    }
    block_.append(row.substr(copied));
  }

  void append_respelled(std::size_t column, std::string_view cell) {
    if (types_[column].kind == Kind::moment) {
      // It never needs quotes.
      append_moment(cell, block_);
      return;
    }
    value_.clear();
    const std::string_view problem = respell(types_[column], unquoted(cell), value_);
    if (problem.empty()) {
      append_cell(block_, value_.view());
      return;
    }
    block_.append(cell);
    rejections_->add(rows_,
                     fmt::format("column {} {}", base::quoted(columns_[column].name), problem));
  }

  std::string_view unquoted(std::string_view cell) {
    if (!cell.starts_with('"')) {
      return cell;
    }
    unquoted_.clear();
    for (std::size_t at = 1; at + 1 < cell.size(); at += cell[at] == '"' ? 2U : 1U) {
      unquoted_ += cell[at];
    }
    return unquoted_;
  }

  std::unique_ptr<Connection> connection_;
  // Up to the last column that needs respelling.
  std::vector<Type> types_;
  std::vector<Column> columns_;
  std::shared_ptr<Rejections> rejections_;
  std::atomic<std::uint64_t>& done_;
  std::uint64_t rows_ = 0;
  base::Buffer block_;
  std::size_t taken_ = 0;
  bool ended_ = false;
  // Is thrown once the rows before it are handed out.
  std::exception_ptr failure_;
  std::string unquoted_;
  base::Buffer value_;
};

}  // namespace

Table open(const std::string& url, const Options& options, std::atomic<std::uint64_t>& done,
           const std::stop_token& stop) {
  if (options.table.empty() == options.query.empty()) {
    throw base::UsageError("a PostgreSQL source needs either --table or --query");
  }
  if (!options.schema.empty()) {
    throw base::UsageError(
        "--schema is for a MySQL dump; for PostgreSQL, write --table SCHEMA.TABLE");
  }
  auto connection = std::make_unique<Connection>(url, stop);
  Selection selection = select_rows(*connection, options);
  connection->run(fmt::format("COPY ({}) TO STDOUT (FORMAT csv)", selection.select));
  Table& table = selection.table;
  table.csv =
      std::make_unique<Rows>(std::move(connection), std::move(selection.types), table, done);
  return std::move(table);
}

}  // namespace ttbulk::database::postgres
