#include "reader/file_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "reader/json_layout.hpp"
#include "reader/types_line.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/io/binary_files.hpp"
#include "ttbulk/io/catalog.hpp"
#include "ttbulk/io/open.hpp"
#include "ttbulk/io/url.hpp"
#include "ttbulk/reader/input.hpp"

namespace ttbulk::reader {
namespace {

constexpr std::size_t kMaxBlankLines = std::size_t{1} << 20U;

bool has_bare_lf(std::string_view text) {
  const auto is_bare = [](char before, char byte) { return byte == '\n' && before != '\r'; };
  return std::ranges::adjacent_find(text, is_bare) != text.end();
}

database::Table open_if_database(const Setup& setup, const std::string& name,
                                 std::atomic<std::uint64_t>& bytes_read) {
  if (!is_database(name)) {
    return {};
  }
  database::Options options = setup.options.database;
  options.limit = setup.options.limit;
  io::Catalog& catalog = *setup.options.remote.catalog;
  database::Table table =
      database::open_table(catalog.url_of(name), options, bytes_read, setup.stop);
  if (table.size != 0) {
    catalog.note_size(name, table.size);
  }
  return table;
}

void rescan(const std::shared_ptr<const Setup>& setup, std::uint32_t index, const std::string& name,
            const std::function<bool(const RecordChunk&)>& visit) {
  std::atomic<std::uint64_t> bytes_read;
  FileReader file(setup, index, name, bytes_read, [](const std::string&) {});
  RecordChunk chunk;
  const auto next = [&] {
    try {
      return file.next(chunk, setup->options.chunk_records);
    } catch (const base::Interrupted&) {
      throw;
    } catch (const io::TransferError&) {
      throw;
    } catch (const base::Error&) {
      // The import itself reports it, once the records before it are in.
      return false;
    }
  };
  while (next() && visit(chunk)) {
  }
}

}  // namespace

bool is_database(const std::string& name) {
  return io::scheme_of(name) == io::Scheme::postgres || is_dump(name);
}

FileReader::FileReader(const std::shared_ptr<const Setup>& setup, std::uint32_t index,
                       const std::string& name, std::atomic<std::uint64_t>& bytes_read, Tell tell)
    : FileReader(setup, index, name, bytes_read, std::move(tell),
                 open_if_database(*setup, name, bytes_read)) {}

FileReader::FileReader(std::shared_ptr<const Setup> setup, std::uint32_t index,
                       const std::string& name, std::atomic<std::uint64_t>& bytes_read, Tell tell,
                       database::Table table)
    : setup_(std::move(setup)),
      options_(setup_->options),
      hints_(setup_->hints),
      shown_name_(io::shown_name(name)),
      tell_(std::move(tell)),
      cutter_(table.csv ? std::make_unique<io::Lookahead>(std::move(table.csv))
                        : io::open_text(name, options_.encoding, bytes_read, setup_->stop,
                                        options_.remote),
              shown_name_),
      rules_{.max_record_bytes = options_.max_record_bytes,
             .comment = options_.comment,
             .trim = options_.trim.value_or(false)} {
  if (!table.declaration.columns.empty()) {
    source_->origin = {.index = index, .name = name};
    open_database(std::move(table));
    return;
  }
  const Format* stated = stated_format(options_, name);
  const Format& format = stated != nullptr ? *stated : default_format();
  source_->origin = {.index = index, .name = name, .extension = std::string(format.extension)};
  source_->ragged = options_.ragged;
  if (!io::is_utf8(options_.encoding)) {
    // The error file is UTF-8, and says so in case it is imported with the same --encoding.
    source_->origin.header = io::kUtf8Mark;
  }
  if (can_read_again(name)) {
    source_->rescan = std::bind_front(rescan, setup_, index, name);
  }
  if (format.syntax == Syntax::msgpack) {
    open_msgpack();
    return;
  }
  refuse_misnamed(stated);
  skip_rows();
  if (hints_.whole_lines) {
    open_lines();
  } else if (format.syntax == Syntax::json || format.syntax == Syntax::json_lines) {
    open_json(format);
  } else if (cutter_.top().starts_with(kTypesLineStart)) {
    open_typed_table(format);
  } else {
    open_table(format, hints_);
  }
}

bool FileReader::next(RecordChunk& chunk, std::size_t max_records) {
  chunk.source = source_;
  // If the file's top held only faults and empty rows, the first sound record sets the width.
  const bool seeks_width = source_->width == 0;
  const bool more =
      cutter_.cut(*grammar_, rules_, {seeks_width ? 1 : max_records, options_.chunk_bytes}, chunk);
  if (seeks_width && more && chunk.faults.empty()) {
    take_width(chunk.records.front());
  }
  if (more && rejections_) {
    mark_nulls_and_rejections(chunk);
  }
  if (cutter_.skipped_empty_rows()) {
    tell_("skipping rows that have no values");
  }
  return more;
}

void FileReader::open_database(database::Table table) {
  if (!options_.format.empty() || options_.header || options_.delimiter || options_.quote != '"' ||
      options_.ragged || !options_.encoding.empty() || options_.skip_rows != 0 || options_.trim ||
      !options_.comment.empty() || !setup_->fixed_columns.empty() || hints_.whole_lines) {
    throw base::UsageError(fmt::format(
        "{} is a database, so the flags that describe a file (such as --format, --header, "
        "--delimiter, --encoding or --skip-rows) and a script that parses lines do not apply",
        shown_name_));
  }
  grammar_ = csv_grammar(',', '"', false);
  rules_.emptiness = Emptiness::never;
  RecordChunk top;
  if (cutter_.cut(*grammar_, rules_, {.records = 1, .bytes = options_.chunk_bytes}, top)) {
    // A file's cell would not be read as raw bytes, as a database's JSON, or in a zone of its own.
    const bool needs_types =
        std::ranges::any_of(table.declaration.columns, [](const database::Column& column) {
          return column.type == "varbinary" || !column.format.empty();
        });
    source_->origin.header =
        hints_.has_open_fields || needs_types ? types_line(table.declaration) : "";
    source_->origin.header += top.original(top.records.front());
  }
  for (const database::Column& column : table.declaration.columns) {
    source_->columns.push_back(column.name);
  }
  source_->width = rules_.width = static_cast<std::uint32_t>(source_->columns.size());
  rules_.width_line = 1;
  source_->delimiter = ',';
  source_->marks_nulls = true;
  source_->declaration = std::move(table.declaration);
  rejections_ = std::move(table.rejections);
  cutter_.count_rows();
  std::ranges::for_each(table.notes, tell_);
}

void FileReader::mark_nulls_and_rejections(RecordChunk& chunk) {
  for (Cell& cell : chunk.cells) {
    if (cell.size == 0 && cell.kind == Cell::Kind::bare) {
      cell.kind = Cell::Kind::null;
    }
  }
  const std::uint64_t first_row = chunk.records.front().line;
  std::vector<ParseFault> faults;
  for (auto& [row, reason] : rejections_->take_through(chunk.records.back().line)) {
    faults.push_back({static_cast<std::uint32_t>(row - first_row), std::move(reason)});
  }
  if (!faults.empty()) {
    const std::vector<ParseFault> unsplit = std::exchange(chunk.faults, {});
    std::ranges::set_union(faults, unsplit, std::back_inserter(chunk.faults), {},
                           &ParseFault::record, &ParseFault::record);
  }
}

void FileReader::refuse_misnamed(const Format* stated) {
  const std::string_view top = cutter_.top();
  if (!options_.format.empty() || top.starts_with(kTypesLineStart)) {
    return;
  }
  io::refuse_unknown_binary(top, shown_name_);
  if ((stated == nullptr || stated == &default_format()) && !hints_.whole_lines &&
      !options_.delimiter && starts_like_json_object(top)) {
    throw base::Error(fmt::format(
        "{} looks like JSON: pass --format json, or --format csv if it is CSV", shown_name_));
  }
}

void FileReader::skip_rows() {
  const Rules every_line{.max_record_bytes = rules_.max_record_bytes,
                         .emptiness = Emptiness::never};
  RecordChunk skipped;
  for (std::uint64_t left = options_.skip_rows; left != 0; left -= skipped.records.size()) {
    const Quota quota{std::min<std::uint64_t>(left, options_.chunk_records), options_.chunk_bytes};
    if (!cutter_.cut(*line_grammar(), every_line, quota, skipped)) {
      break;
    }
  }
  // Blank lines in their place let the error file be imported with or without --skip-rows.
  source_->origin.header.append(std::min<std::uint64_t>(cutter_.line() - 1, kMaxBlankLines), '\n');
}

void FileReader::open_lines() {
  grammar_ = line_grammar();
  source_->width = rules_.width = 1;
  const Sample sample = cutter_.sample(*grammar_, rules_);
  if (sample.chunk.records.empty()) {
    return;
  }
  note_line_ending(sample.chunk, sample.chunk.records.front());
  if (options_.header == true && source_->shape != Shape::json) {
    take_header(sample.chunk, sample.chunk.records.front());
  }
}

void FileReader::open_json(const Format& format) {
  source_->shape = Shape::json;
  source_->marks_nulls = true;
  rules_.emptiness = Emptiness::no_values;
  const JsonLayout layout = json_layout(cutter_.top(), format.syntax == Syntax::json_lines);
  if (layout != JsonLayout::lines) {
    grammar_ = json_grammar(layout == JsonLayout::array, shown_name_);
    source_->width = 1;
    cutter_.count_elements();
  } else {
    open_lines();
  }
}

void FileReader::open_typed_table(const Format& format) {
  const Sample lines =
      cutter_.sample(*line_grammar(), {.max_record_bytes = rules_.max_record_bytes});
  const Record& first = lines.chunk.records.front();
  source_->origin.header += lines.chunk.original(first);
  cutter_.skip_through(first);
  Hints hints = hints_;
  hints.needs_header = true;
  open_table(format, std::move(hints));
  source_->declaration =
      read_types_line(lines.chunk.text(lines.chunk.cells.front()), source_->columns, shown_name_);
}

void FileReader::open_table(const Format& format, Hints hints) {
  const Sample sample = choose_grammar(format);
  const RecordChunk& top = sample.chunk;
  source_->marks_nulls = format.syntax == Syntax::postgres || format.syntax == Syntax::mysql;

  // A layout file names the columns, so no header has to.
  std::vector<std::string> layout_names;
  for (const FixedColumn& column : setup_->fixed_columns) {
    if (!column.name.empty()) {
      layout_names.push_back(column.name);
      hints.names.push_back(column.name);
      hints.needs_header = false;
    }
  }

  const std::optional<std::size_t> header = find_header(top, options_, hints);
  const Record* first = header ? &top.records[*header] : first_full_row(top, hints);
  if (header) {
    take_header(top, *first);
  }
  if (first != nullptr) {
    note_line_ending(top, *first);
    take_width(*first);
    if (format.syntax == Syntax::csv) {
      drop_empty_columns(find_empty_columns(top, *first, header.has_value(), hints));
    }
  }
  if (!layout_names.empty()) {
    source_->columns = std::move(layout_names);
    source_->width = static_cast<std::uint32_t>(source_->columns.size());
  }
  if (source_->marks_nulls) {
    rules_.emptiness = source_->width == 1 ? Emptiness::never : Emptiness::no_bytes;
  } else if (first == nullptr || first->cell_count != 1) {
    rules_.emptiness = Emptiness::no_values;
  }
}

Sample FileReader::choose_grammar(const Format& format) {
  if (format.syntax == Syntax::fixed) {
    grammar_ = fixed_grammar(setup_->fixed_columns);
    return cutter_.sample(*grammar_, rules_);
  }
  if (format.syntax == Syntax::csv) {
    return choose_csv_grammar(format);
  }
  const bool mysql = format.syntax == Syntax::mysql;
  source_->delimiter = options_.delimiter.value_or(format.delimiter);
  grammar_ = escaped_grammar(mysql ? Escapes::mysql : Escapes::postgres, source_->delimiter,
                             !mysql || !has_bare_lf(cutter_.top()));
  return cutter_.sample(*grammar_, rules_);
}

Sample FileReader::choose_csv_grammar(const Format& format) {
  const auto grammar_for = [this](char delimiter) {
    return csv_grammar(delimiter, options_.quote, rules_.trim);
  };
  const char declared = take_separator_line();
  char delimiter = options_.delimiter.value_or(declared != 0 ? declared : format.delimiter);
  Sample sample = cutter_.sample(*grammar_for(delimiter), rules_);
  if (!options_.delimiter && declared == 0) {
    delimiter = recognise_delimiter(sample, delimiter, grammar_for, options_, hints_, shown_name_);
    sample = cutter_.sample(*grammar_for(delimiter), rules_);
  }
  if (!options_.delimiter && delimiter != format.delimiter) {
    tell_(fmt::format("taking {} as the delimiter; --delimiter sets another",
                      delimiter == '\t' ? "tab" : base::quoted({&delimiter, 1})));
  }
  if (!options_.trim && has_spaces_after_delimiters(sample.chunk)) {
    // Only a header proves that the spaces are no part of the values.
    rules_.trim = true;
    Sample trimmed = cutter_.sample(*grammar_for(delimiter), rules_);
    rules_.trim = find_header(trimmed.chunk, options_, hints_).has_value();
    if (rules_.trim) {
      sample = std::move(trimmed);
    }
    tell_(rules_.trim ? "removing the space after each delimiter; --no-trim keeps it"
                      : "keeping the space after each delimiter in strings; --trim removes it");
  }
  source_->delimiter = delimiter;
  grammar_ = grammar_for(delimiter);
  return sample;
}

char FileReader::take_separator_line() {
  const Sample lines =
      cutter_.sample(*line_grammar(), {.max_record_bytes = rules_.max_record_bytes});
  if (lines.chunk.records.empty()) {
    return 0;
  }
  const Record& record = lines.chunk.records.front();
  std::string_view line = lines.chunk.text(lines.chunk.cells.front());
  if (line.size() == 7 && line.starts_with('"') && line.ends_with('"')) {
    line = line.substr(1, 5);
  }
  // Saving the file again pads the line with delimiters.
  if (line.size() < 5 || !base::equal_ignoring_case(line.substr(0, 4), "sep=") ||
      line.find_first_not_of(line[4], 4) != std::string_view::npos || line[4] == options_.quote ||
      std::isalnum(static_cast<unsigned char>(line[4])) != 0 || line[4] == 0) {
    return 0;
  }
  source_->origin.header += lines.chunk.original(record);
  cutter_.skip_through(record);
  return line[4];
}

void FileReader::take_header(const RecordChunk& sample, const Record& header) {
  const auto index = static_cast<std::uint32_t>(&header - sample.records.data());
  const auto fault = std::ranges::find(sample.faults, index, &ParseFault::record);
  if (fault != sample.faults.end()) {
    throw base::Error(fmt::format("the header on line {} of {} cannot be read: {}", header.line,
                                  shown_name_, fault->reason));
  }
  if (first_row(sample) != &header && index != 0) {
    tell_(
        fmt::format("taking line {} as the header, and what is above it as a title", header.line));
  }
  for (const Cell& cell : sample.cells_of(header)) {
    source_->columns.emplace_back(sample.text(cell));
  }
  source_->origin.header += sample.original(header);
  source_->origin.header += header.ending_size == 0 ? "\n" : "";
  cutter_.skip_through(header);
}

void FileReader::take_width(const Record& first) {
  source_->width = first.cell_count;
  rules_.width = options_.ragged ? 0 : first.cell_count;
  rules_.width_line = first.line;
}

void FileReader::drop_empty_columns(EmptyColumns empty) {
  const auto count = static_cast<std::uint32_t>(empty.within.size() + empty.trailing);
  if (count == 0) {
    return;
  }
  tell_(fmt::format("leaving out {}", base::counted(count, "empty column")));
  for (auto column = empty.within.rbegin();
       !source_->columns.empty() && column != empty.within.rend(); ++column) {
    source_->columns.erase(source_->columns.begin() + *column);
  }
  source_->width -= count;
  rules_.empty_columns = std::move(empty.within);
  rules_.kept_width = empty.trailing != 0 ? source_->width : 0;
}

void FileReader::note_line_ending(const RecordChunk& sample, const Record& record) {
  if (record.ending_size != 0) {
    source_->origin.line_ending = sample.original(record).substr(record.size - record.ending_size);
  }
}

}  // namespace ttbulk::reader
