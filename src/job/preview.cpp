#include "ttbulk/job/preview.hpp"

#include <algorithm>

#include "job/design.hpp"
#include "job/reading.hpp"
#include "job/stop_on_signal.hpp"
#include "ttbulk/base/unpacker.hpp"
#include "ttbulk/value/print.hpp"

namespace ttbulk::job {
namespace {

void add_rows(Preview& preview, const reader::RecordChunk& records,
              const convert::TupleChunk& tuples) {
  const std::size_t first = preview.rows.size();
  std::vector<std::string_view> values;
  base::Buffer text;
  for (std::size_t record = 0, start = 0; record < records.records.size(); ++record) {
    Preview::Row& row = preview.rows.emplace_back(Preview::Row{records.records[record].line});
    const std::size_t end = tuples.ends[record];
    if (end == start) {
      continue;
    }
    base::split_array(tuples.bytes.view().substr(start, end - start), values);
    start = end;
    for (std::size_t field = 0; field < values.size(); ++field) {
      const std::vector<schema::Field>& fields = preview.space.fields;
      text.clear();
      value::print_text(field < fields.size() ? fields[field].type : schema::Type::any,
                        values[field], text);
      row.values.push_back(values[field] == base::kPackedNil
                               ? std::nullopt
                               : std::optional(std::string(text.view())));
    }
  }
  for (const convert::Fault& fault : tuples.faults) {
    preview.rows[first + fault.record].reason = fault.reason;
  }
}

}  // namespace

schema::Space run_schema(const ImportOptions& options, const Destination& destination,
                         const Watch& watch) {
  return design_space(options, list_inputs(options, iproto::Loop(watch.interrupted)), destination,
                      watch.interrupted, watch.observer);
}

Preview run_preview(ImportOptions options, const Destination& destination, std::size_t rows,
                    const Watch& watch) {
  iproto::Loop loop(watch.interrupted);
  options.target.dry_run = true;
  const std::vector<std::string> inputs = list_inputs(options, loop);
  Preview preview{
      .files = inputs.size(),
      .scripted = !options.convert.transform.empty(),
      .space = options.target.addresses.empty()
                   ? design_space(options, inputs, destination, watch.interrupted, watch.observer)
                   : target::open_target(loop, options.target)->description().space};

  const StopOnSignal stop(watch.interrupted);
  options.reader.limit = std::min<std::uint64_t>(
      std::max<std::uint64_t>(options.reader.limit.value_or(rows), 1), rows);
  convert::Converter converter(preview.space, options.convert,
                               {.start = std::chrono::system_clock::now()});
  reader::Input input({inputs.front()}, options.reader, converter.hints(), stop.token());
  convert::TupleChunk tuples;
  for (reader::RecordChunk records; input.next(records);) {
    const auto plan = converter.plan_for(records);
    plan->convert(records, tuples);
    preview.source = records.source;
    preview.supplies = plan->supplies();
    add_rows(preview, records, tuples);
  }
  return preview;
}

}  // namespace ttbulk::job
