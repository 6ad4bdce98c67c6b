#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "reader/cutter.hpp"
#include "reader/format.hpp"
#include "reader/survey.hpp"

namespace ttbulk::reader {

// What all the files of a job are read with.
struct Setup {
  Options options;
  Hints hints;
  std::vector<FixedColumn> fixed_columns;
  std::stop_token stop;
};

// One file: works out from its top how to read it, then hands out its records.
class FileReader {
 public:
  // Hears of each assumption that is made, perhaps more than once.
  using Tell = std::function<void(const std::string& assumption)>;

  FileReader(const std::shared_ptr<const Setup>& setup, std::uint32_t index,
             const std::string& name, std::atomic<std::uint64_t>& bytes_read, Tell tell);

  // Refills `chunk` with up to `max_records`; false, with none, at the end of the file.
  bool next(RecordChunk& chunk, std::size_t max_records);

 private:
  // `table` has no stream unless the input is a database.
  FileReader(std::shared_ptr<const Setup> setup, std::uint32_t index, const std::string& name,
             std::atomic<std::uint64_t>& bytes_read, Tell tell, database::Table table);

  void open_database(database::Table table);
  void mark_nulls_and_rejections(RecordChunk& chunk);
  void refuse_misnamed(const Format* stated);
  void skip_rows();
  void open_lines();
  void open_json(const Format& format);
  void open_msgpack();
  // A table under a types line.
  void open_typed_table(const Format& format);
  void open_table(const Format& format, Hints hints);
  // Settles the grammar, and returns the first records under it.
  Sample choose_grammar(const Format& format);
  Sample choose_csv_grammar(const Format& format);
  // Takes a "sep=;" line, as Excel writes, and returns its delimiter or 0.
  char take_separator_line();
  void take_header(const RecordChunk& sample, const Record& header);
  void take_width(const Record& first);
  void drop_empty_columns(EmptyColumns empty);
  void note_line_ending(const RecordChunk& sample, const Record& record);

  std::shared_ptr<const Setup> setup_;
  const Options& options_;
  const Hints& hints_;
  std::string shown_name_;
  Tell tell_;
  Cutter cutter_;
  Rules rules_;
  std::unique_ptr<Grammar> grammar_;
  std::shared_ptr<database::Rejections> rejections_;
  std::shared_ptr<Source> source_ = std::make_shared<Source>();
};

[[nodiscard]] bool is_database(const std::string& name);

}  // namespace ttbulk::reader
