#include <fmt/core.h>

#include <limits>

#include "job/reading.hpp"
#include "job/row_writer.hpp"
#include "reader/format.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/base/unpacker.hpp"
#include "ttbulk/io/output.hpp"
#include "ttbulk/value/print.hpp"

namespace ttbulk::job {
namespace {

using reader::Syntax;

constexpr std::size_t kWriteBytes = std::size_t{256} << 10U;
constexpr std::uint32_t kMostColumns = 65536;

const reader::Format& format_of(const ExportOptions& options) {
  const reader::Format* stated = reader::stated_format({.format = options.format}, options.file);
  const reader::Format& format = stated != nullptr ? *stated : reader::default_format();
  if (format.syntax == Syntax::postgres || format.syntax == Syntax::mysql) {
    throw base::UsageError(
        fmt::format("export writes csv, tsv, jsonl and msgpack, not {}", format.name));
  }
  if (options.spreadsheet && &format != &reader::default_format()) {
    throw base::UsageError(fmt::format("--spreadsheet writes csv, not {}", format.name));
  }
  return format;
}

class Export {
 public:
  Export(const ExportOptions& options, const reader::Format& format, const schema::Space& space,
         const iproto::Loop& loop)
      : options_(options),
        format_(format),
        space_(space),
        layout_{.chosen = !options.fields.empty(),
                .header = options.header || options.spreadsheet,
                .lossy = options.lossy || options.spreadsheet,
                .sharded = space.bucket_field.has_value()},
        output_(options.file,
                {.patience = {options.target.connect_timeout, options.target.timeout}},
                [&loop] { return loop.interrupted(); }) {
    std::vector<std::string> unknown = options.fields;
    for (const std::uint32_t field : take_fields(space, unknown)) {
      if (field >= kMostColumns) {
        throw_no_such_field("--fields", std::to_string(field + 1));
      }
      add_column(field);
    }
    if (!unknown.empty()) {
      throw_no_such_field("--fields", unknown.front(), space);
    }
  }

  // Returns whether more rows are wanted.
  bool write(target::Tuples tuples) {
    const std::uint64_t limit = options_.limit.value_or(std::numeric_limits<std::uint64_t>::max());
    tuples = tuples.first(std::min(tuples.size(), limit - rows_));
    if (!writer_ && !tuples.empty()) {
      start(tuples);
    }
    for (const std::string_view tuple : tuples) {
      base::split_array(tuple, fields_);
      fields_.resize(std::max(fields_.size(), width_), base::kPackedNil);
      try {
        writer_->write(tuple, fields_, bytes_);
      } catch (const Uncarried& value) {
        refuse(tuple, value.field);
      }
      if (bytes_.size() >= kWriteBytes) {
        output_.write(bytes_.view());
        bytes_.clear();
      }
    }
    rows_ += tuples.size();
    return rows_ < limit;
  }

  std::uint64_t finish() {
    if (!writer_) {
      start({});
    }
    output_.write(bytes_.view());
    output_.finish();
    return rows_;
  }

 private:
  [[nodiscard]] Column column_for(std::uint32_t number) const {
    const schema::Field field =
        number < space_.fields.size() ? space_.fields[number] : schema::Field();
    return {number, field.name, value::default_spec(field, space_.server)};
  }

  void add_column(std::uint32_t field) {
    layout_.columns.push_back(column_for(field));
    width_ = std::max<std::size_t>(width_, field + 1);
  }

  // The first rows show whether tuples have more fields than the format.
  void start(target::Tuples first) {
    std::uint64_t count = std::max<std::size_t>(space_.fields.size(), space_.field_count);
    for (const std::string_view tuple : first) {
      count = std::max(count, base::first_token(tuple).number);
    }
    for (std::uint32_t field = 0; !layout_.chosen && field < count; ++field) {
      add_column(field);
    }
    writer_ = format_.syntax == Syntax::csv
                  ? table_writer(layout_, format_.delimiter, options_.spreadsheet)
              : format_.syntax == Syntax::msgpack ? msgpack_writer(layout_)
                                                  : json_writer(layout_);
    writer_->start(bytes_);
  }

  [[noreturn]] void refuse(std::string_view tuple, std::uint32_t field) const {
    const value::Spec spec = column_for(field).spec;
    const std::string_view value = fields_[field];
    const bool surplus = field >= width_;
    base::Buffer json;
    value::print_json(spec.type, value, json);
    const bool json_can = !surplus && value::json_reads_back(spec, value, json.view());
    throw base::Error(fmt::format(
        "{} cannot carry {} in {} ({}) of the row with key {}: {}. --format={} can; --lossy {}",
        format_.name, value::shown(spec.type, value), space_.describe_field(field),
        schema::type_name(spec.type),
        value::shown(schema::Type::any, target::key_in(space_.primary(), tuple)),
        surplus ? "it lies beyond the columns" : "an import would not give it back as it is",
        json_can ? "jsonl or msgpack" : "msgpack",
        surplus ? "leaves it out" : "writes it all the same"));
  }

  const ExportOptions& options_;
  const reader::Format& format_;
  const schema::Space& space_;
  Layout layout_;
  // One more than the highest field among the columns.
  std::size_t width_ = 0;
  io::Output output_;
  std::unique_ptr<RowWriter> writer_;
  std::vector<std::string_view> fields_;
  base::Buffer bytes_;
  std::uint64_t rows_ = 0;
};

}  // namespace

std::uint64_t run_export(const ExportOptions& options, const Watch& watch) {
  const reader::Format& format = format_of(options);
  iproto::Loop loop(watch.interrupted);
  const auto scanner = open_reader(loop, options.target);
  Export file(options, format, scanner->description().space, loop);
  scan_space(*scanner, watch.observer, std::bind_front(&Export::write, &file), options.limit);
  return file.finish();
}

}  // namespace ttbulk::job
