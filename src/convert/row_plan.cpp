#include "convert/row_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "convert/script.hpp"
#include "ttbulk/base/packer.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/value/cursor.hpp"
#include "ttbulk/value/json.hpp"
#include "ttbulk/value/packed.hpp"
#include "ttbulk/value/print.hpp"

namespace ttbulk::convert {
namespace {

using value::Evidence;
using value::Problem;

const reader::ParseFault* parse_fault(const reader::RecordChunk& chunk, std::uint32_t record) {
  const auto found =
      std::ranges::lower_bound(chunk.faults, record, {}, &reader::ParseFault::record);
  return found != chunk.faults.end() && found->record == record ? &*found : nullptr;
}

}  // namespace

RowPlan::RowPlan(std::shared_ptr<const Job> job, std::shared_ptr<const reader::Source> source,
                 Matching matching)
    : job_(std::move(job)),
      source_(std::move(source)),
      matching_(std::move(matching)),
      feeds_(make_feeds(job_->settings, matching_, *source_)),
      surplus_feed_{.spec = {.server = job_->settings.space.server}},
      null_marker_(job_->settings.options.null_marker.value_or("")),
      survey_(feeds_.size(), *source_, [this](const reader::RecordChunk& chunk) { walk(chunk); }) {}

void RowPlan::convert(const reader::RecordChunk& records, TupleChunk& tuples) const {
  tuples.bytes.clear();
  tuples.ends.clear();
  tuples.faults.clear();
  Pass pass{.chunk = records, .tuples = tuples, .splitter = make_splitter()};
  write_rows(pass);
}

std::string RowPlan::mapping() const {
  const std::vector<std::string>& names = job_->settings.field_names;
  std::string text;
  for (std::size_t field = 0; field < feeds_.size(); ++field) {
    const Feed& feed = feeds_[field];
    std::string from;
    if (has_column(feed)) {
      from = std::to_string(*feed.column + 1);
    } else if (feed.constant != nullptr) {
      from = base::quoted(feed.constant->text, std::string::npos);
    } else {
      continue;
    }
    const bool named = field < names.size() && !names[field].empty();
    text += fmt::format("{}{}={}", text.empty() ? "" : ",",
                        named ? names[field] : std::to_string(field + 1), from);
  }
  // One source has many tables.
  const bool is_table = source_->declaration && !source_->declaration->name.empty();
  return is_table ? fmt::format("{} of table {}", text, source_->declaration->name) : text;
}

std::vector<Supply> RowPlan::supplies() const {
  std::vector<Supply> supplies;
  for (const Feed& feed : feeds_) {
    Supply& supply = supplies.emplace_back();
    if (has_column(feed)) {
      supply.column = feed.column;
      supply.name = *feed.column < matching_.names.size() ? matching_.names[*feed.column] : "";
    }
    if (feed.constant != nullptr) {
      supply.constant = feed.constant->text;
    }
  }
  return supplies;
}

void RowPlan::write_rows(Pass& pass) const {
  for (std::uint32_t record = 0; record < pass.chunk.records.size(); ++record) {
    write_row(pass, record);
  }
}

void RowPlan::write_row(Pass& pass, std::uint32_t record) const {
  TupleChunk& tuples = pass.tuples;
  const std::size_t start = tuples.bytes.size();
  if (std::optional<Fault> fault = try_row(pass, record)) {
    tuples.bytes.truncate(start);
    tuples.faults.push_back(std::move(*fault));
  }
  tuples.ends.push_back(static_cast<std::uint32_t>(tuples.bytes.size()));
}

std::optional<Fault> RowPlan::try_row(Pass& pass, std::uint32_t record) const {
  if (const reader::ParseFault* fault = parse_fault(pass.chunk, record)) {
    return Fault{record, Fault::Kind::unparsed, fault->reason};
  }
  const reader::Record& input = pass.chunk.records[record];
  pass.columns.clear();
  if (Problem problem = pass.splitter->split(pass.chunk, input, pass.columns); !problem.empty()) {
    return Fault{record, Fault::Kind::unparsed, std::move(problem)};
  }
  if (Problem problem = gather_fields(pass); !problem.empty()) {
    return Fault{record, Fault::Kind::unconverted, std::move(problem)};
  }
  if (job_->script) {
    if (std::optional<Fault> fault = run_script(pass, record)) {
      return fault;
    }
  }
  const auto count = static_cast<std::uint32_t>(pass.fields.size());
  base::Packer(pass.tuples.bytes).pack_array(count);
  for (std::uint32_t field = 0; field < count; ++field) {
    if (Problem problem = write_field(pass, field, pass.fields[field], input.line);
        !problem.empty()) {
      return Fault{record, Fault::Kind::unconverted, std::move(problem)};
    }
  }
  return std::nullopt;
}

std::optional<Fault> RowPlan::run_script(Pass& pass, std::uint32_t record) const {
  for (std::uint32_t field = 0; field < pass.fields.size(); ++field) {
    if (is_null(field, pass.fields[field])) {
      pass.fields[field] = {};
    }
  }
  for (Datum& column : pass.columns) {
    if (is_null(static_cast<std::uint32_t>(feeds_.size()), column)) {
      column = {};
    }
  }
  const reader::Record& input = pass.chunk.records[record];
  const std::string_view original = pass.chunk.original(input);
  std::optional<Fault> fault =
      job_->script->run({.source = source_,
                         .names = matching_.names,
                         .record = record,
                         .line = input.line,
                         .text = original.substr(0, original.size() - input.ending_size),
                         .columns = pass.columns},
                        pass.fields);
  pass.fields.resize(std::max<std::size_t>(pass.fields.size(), matching_.min_fields));
  const Settings& settings = job_->settings;
  if (settings.space.bucket_field && settings.options.ignore_bucket_id) {
    pass.fields[*settings.space.bucket_field] = {};
  }
  return fault;
}

std::uint32_t RowPlan::field_count(std::size_t columns) const {
  auto count = static_cast<std::uint32_t>(feeds_.size());
  while (count > matching_.min_fields && feeds_[count - 1].column.value_or(columns) >= columns) {
    --count;
  }
  return count;
}

Problem RowPlan::gather_fields(Pass& pass) const {
  const std::vector<Datum>& columns = pass.columns;
  pass.fields.resize(field_count(columns.size()));
  for (std::size_t field = 0; field < pass.fields.size(); ++field) {
    const std::optional<std::uint32_t> column = feeds_[field].column;
    pass.fields[field] = column && *column < columns.size() ? columns[*column] : Datum{};
  }
  if (matching_.surplus == Matching::Surplus::dropped) {
    return {};
  }
  for (std::size_t column = matching_.first_surplus; column < columns.size(); ++column) {
    if (matching_.surplus == Matching::Surplus::appended) {
      pass.fields.resize(std::max(pass.fields.size(), feeds_.size()));
      pass.fields.push_back(columns[column]);
    } else if (!columns[column].text.empty()) {
      return fmt::format("column {} holds {}, but no field takes it; pick columns with --match",
                         column + 1, base::quoted(columns[column].text));
    }
  }
  return {};
}

bool RowPlan::is_null(std::uint32_t field, Datum datum) const {
  if (datum.kind == Datum::Kind::null) {
    return true;
  }
  if (datum.kind == Datum::Kind::json || datum.kind == Datum::Kind::packed) {
    return datum.text == "null";
  }
  if (feed_of(field).spec.keeps_text()) {
    return datum.kind == Datum::Kind::bare && datum.text == null_marker_;
  }
  const std::string_view text = base::trimmed(datum.text);
  return (datum.kind != Datum::Kind::text && text == base::trimmed(null_marker_)) ||
         (text.empty() && field == job_->settings.space.bucket_field);
}

Problem RowPlan::write_text(Pass& pass, std::uint32_t field, Datum datum) const {
  const Feed& feed = feed_of(field);
  const value::Spec& spec = feed.spec;
  const std::string_view text = datum.text;
  if (feed.is_json && datum.kind != Datum::Kind::scripted) {
    // No other JSON value starts with an n.
    const bool is_null_token = text.find('n') == text.find_first_not_of(" \t\r\n") && !text.empty();
    if (is_null_token && (feed.null_is_taken || spec.type != schema::Type::any)) {
      return "JSON's null would be stored as SQL's NULL; a string field keeps them apart";
    }
    return value::encode_json(spec, text, pass.tuples.bytes);
  }
  const Evidence evidence = value::weigh(spec, text);
  // What a script rewrote need not follow the file's convention.
  const std::size_t tally = field + (datum.kind == Datum::Kind::scripted ? feeds_.size() : 0);
  const auto reading = survey_.resolve(tally, evidence, pass.chunk, pass.chunk_walked);
  if (!reading) {
    return value::ambiguity(spec);
  }
  if (evidence == (*reading == value::Reading::first ? Evidence::second : Evidence::first)) {
    return value::disagreement(spec, *reading);
  }
  return value::encode(spec, text, *reading, pass.tuples.bytes);
}

Problem RowPlan::write_field(Pass& pass, std::uint32_t field, Datum datum,
                             std::uint64_t line) const {
  const Feed& feed = feed_of(field);
  const Settings& settings = job_->settings;
  base::Buffer& out = pass.tuples.bytes;
  Problem problem;
  const bool set = feed.constant != nullptr &&
                   !(feed.constant->yields && has_column(feed) && !is_null(field, datum));
  if (set) {
    datum.text = feed.constant->text;
    problem = write_constant(feed, settings.stamp, source_->origin, line, out);
  } else if (datum.kind == Datum::Kind::packed) {
    problem = value::encode_packed(feed.spec, datum.text, out);
  } else if (!is_null(field, datum)) {
    problem = datum.kind == Datum::Kind::json ? value::encode_json(feed.spec, datum.text, out)
                                              : write_text(pass, field, datum);
  } else if (feed.accepts_null) {
    out.write(&value::kNil, 1);
  } else {
    const bool could_be_text = datum.kind == Datum::Kind::bare && feed.spec.keeps_text();
    return fmt::format("{} ({}) is {}, but the field is not nullable{}",
                       settings.space.describe_field(field), schema::type_name(feed.spec.type),
                       datum.kind != Datum::Kind::null && datum.text.empty() ? "empty" : "null",
                       could_be_text ? "; quote the text, or choose another --null marker" : "");
  }
  if (problem.empty()) {
    return problem;
  }
  if (datum.text.empty() && datum.kind == Datum::Kind::bare && feed.accepts_null) {
    problem += "; with --null, only that marker is null";
  }
  return fmt::format("{} ({}) cannot take {}: {}", settings.space.describe_field(field),
                     schema::type_name(feed.spec.type),
                     datum.kind == Datum::Kind::packed && !set
                         ? value::shown(schema::Type::any, datum.text)
                         : base::quoted(datum.text),
                     problem);
}

void RowPlan::walk(const reader::RecordChunk& chunk) const {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> watched;
  for (std::uint32_t field = 0; field < feeds_.size(); ++field) {
    const Feed& feed = feeds_[field];
    if (feed.column && (feed.spec.dates || value::is_numeric(feed.spec.type))) {
      watched.emplace_back(field, *feed.column);
    }
  }
  const std::unique_ptr<Splitter> splitter = make_splitter();
  std::vector<Datum> columns;
  for (std::uint32_t record = 0; record < chunk.records.size(); ++record) {
    columns.clear();
    if (parse_fault(chunk, record) != nullptr ||
        !splitter->split(chunk, chunk.records[record], columns).empty()) {
      continue;
    }
    for (const auto& [field, column] : watched) {
      if (column < columns.size() && columns[column].kind != Datum::Kind::json &&
          !is_null(field, columns[column])) {
        survey_.note(field, value::weigh(feeds_[field].spec, columns[column].text));
      }
    }
  }
}

}  // namespace ttbulk::convert
