#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "database/csv.hpp"
#include "database/mysql_dump/chunks.hpp"
#include "io/layers.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/database/mysql_dump/dump.hpp"

namespace ttbulk::database::mysql_dump {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{128} << 10U;
// MySQL's limit on a row that it sends.
constexpr std::size_t kLongestRow = std::size_t{1} << 30U;

// A table's chunks, one after another, as CSV.
class TableStream final : public io::Stream {
 public:
  TableStream(std::shared_ptr<const DumpedTable> table, std::shared_ptr<Rejections> rejections,
              std::atomic<std::uint64_t>& bytes_read, std::stop_token stop)
      : table_(std::move(table)),
        transcoder_(table_->layout, std::move(rejections)),
        bytes_read_(bytes_read),
        stop_(std::move(stop)) {
    append_header(out_, table_->declaration);
    unread_ = out_.view();
  }

  std::size_t read(char* into, std::size_t count) override {
    while (unread_.empty() && done_ < table_->chunks.size()) {
      advance(table_->chunks[done_]);
    }
    if (unread_.empty() && table_->rows) {
      check_total(table_->name.described(), "row", transcoder_.rows(), *table_->rows);
    }
    const std::size_t got = unread_.copy(into, count);
    unread_.remove_prefix(got);
    return got;
  }

  bool ready(std::chrono::milliseconds /*patience*/) override { return true; }

 private:
  void advance(const Chunk& chunk) {
    if (!file_) {
      file_ = open_chunk(chunk, bytes_read_, stop_);
      unpacked_ = 0;
    }
    // A long row is looked at again only once it has doubled, which keeps the time linear.
    const std::size_t wanted = 2 * in_.size() + 1;
    const std::size_t before = in_.size();
    for (std::size_t got = 1; got != 0 && in_.size() < wanted; in_.advance(got)) {
      got = file_->read(in_.room(kBlockBytes), kBlockBytes);
    }
    unpacked_ += in_.size() - before;
    if (in_.size() == before || before > kLongestRow) {
      finish(chunk);
      return;
    }
    out_.clear();
    const std::string_view rest = in_.view().substr(transcoder_.transcode(in_.view(), out_));
    std::memmove(in_.data(), rest.data(), rest.size());
    in_.truncate(rest.size());
    unread_ = out_.view();
  }

  void finish(const Chunk& chunk) {
    if (!in_.empty()) {
      throw base::Error(
          fmt::format("the dump is damaged: {} has a row that does not end, {}; copy it again",
                      chunk.path, base::quoted(in_.view())));
    }
    check_total(chunk.path, "byte", unpacked_, chunk.unpacked_bytes);
    file_.reset();
    ++done_;
  }

  std::shared_ptr<const DumpedTable> table_;
  RowTranscoder transcoder_;
  std::atomic<std::uint64_t>& bytes_read_;
  std::stop_token stop_;
  // How many chunks were read to their end.
  std::size_t done_ = 0;
  std::unique_ptr<io::Stream> file_;
  std::uint64_t unpacked_ = 0;
  base::Buffer in_;
  base::Buffer out_;
  std::string_view unread_;
};

}  // namespace

Table open_dump(const std::string& directory, const Options& options,
                std::atomic<std::uint64_t>& bytes_read, const std::stop_token& stop) {
  std::shared_ptr<const DumpedTable> dumped = options.dumped;
  if (!dumped) {
    const Dump dump(directory);
    dumped =
        std::make_shared<DumpedTable>(dump.describe(dump.choose_table(options), options, stop));
  }
  Table table{
      .declaration = dumped->declaration, .notes = dumped->notes, .size = dumped->file_bytes};
  table.csv =
      io::read_ahead(std::make_unique<TableStream>(dumped, table.rejections, bytes_read, stop),
                     std::stop_source());
  return table;
}

}  // namespace ttbulk::database::mysql_dump
