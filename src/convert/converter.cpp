#include "ttbulk/convert/converter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "convert/column_plan.hpp"
#include "convert/json_plan.hpp"
#include "convert/msgpack_plan.hpp"
#include "convert/row_plan.hpp"
#include "convert/script.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/log.hpp"

namespace ttbulk::convert {
namespace {

// For a file with nothing to match: no header and no record that could be split.
class EmptyPlan final : public Plan {
 public:
  void convert(const reader::RecordChunk& records, TupleChunk& tuples) const override {
    tuples.bytes.clear();
    tuples.ends.assign(records.records.size(), 0);
    tuples.faults.clear();
    for (const reader::ParseFault& fault : records.faults) {
      tuples.faults.push_back({fault.record, Fault::Kind::unparsed, fault.reason});
    }
  }

  [[nodiscard]] std::string mapping() const override { return {}; }
};

std::shared_ptr<RowPlan> make_plan(const std::shared_ptr<const Job>& job,
                                   const reader::RecordChunk& first) {
  switch (first.source->shape) {
    case reader::Shape::columns:
      return make_column_plan(job, first);
    case reader::Shape::json:
      return make_json_plan(job, first);
    case reader::Shape::msgpack:
      return make_msgpack_plan(job, first);
    default:
      throw base::Error("this format cannot be imported");
  }
}

}  // namespace

struct Converter::State {
  std::shared_ptr<const Job> job;
  std::shared_ptr<const reader::Source> source;
  std::shared_ptr<const Plan> plan;
  std::set<std::string> named_as_dropped;
};

Converter::Converter(schema::Space space, Options options, Stamp stamp)
    : state_(std::make_unique<State>()) {
  Job job{.settings = Settings(std::move(space), std::move(options), stamp)};
  check_feeds(job.settings);
  if (!job.settings.options.transform.empty()) {
    job.script = std::make_shared<Script>(job.settings);
  }
  state_->job = std::make_shared<const Job>(std::move(job));
}

Converter::~Converter() = default;

reader::Hints Converter::hints() const {
  const Settings& settings = state_->job->settings;
  reader::Hints hints{.names = settings.field_names, .min_columns = 0, .max_columns = 0};
  for (std::uint32_t field = 0; field < settings.space.fields.size(); ++field) {
    ++hints.max_columns;
    if (settings.required(field)) {
      hints.min_columns = field + 1;
    }
  }
  const auto needs_no_column = [&](std::uint32_t field) {
    return field == settings.space.bucket_field || settings.constant_for(field) != nullptr;
  };
  for (auto field = static_cast<std::uint32_t>(hints.min_columns); field > 0; --field) {
    hints.min_columns -= needs_no_column(field - 1) ? 1U : 0U;
  }
  hints.min_columns = std::max<std::size_t>(hints.min_columns, 1);
  hints.max_columns = std::max({hints.max_columns, hints.min_columns, settings.declarations.size(),
                                std::size_t{settings.space.field_count}});

  std::vector<std::string> declared;
  for (const Declaration& entry : settings.declarations) {
    declared.push_back(entry.name);
    hints.names.push_back(entry.name);
  }
  hints.needs_header = settings.match == Settings::Match::header && declared.empty();
  for (const Pair& pair : settings.pairs) {
    if (const auto column = read_position(pair.column)) {
      hints.numbers_columns = true;
      hints.max_columns = std::max<std::size_t>(hints.max_columns, *column + 1);
    } else if (find_name(declared, pair.column).empty()) {
      hints.names.push_back(pair.column);
      hints.needs_header = true;
    }
  }
  std::erase(hints.names, "");
  hints.has_open_fields =
      settings.space.fields.empty() ||
      std::ranges::any_of(settings.space.fields, value::is_open, &schema::Field::type);
  hints.whole_lines = state_->job->script && state_->job->script->parses_lines();
  return hints;
}

std::shared_ptr<const Plan> Converter::plan_for(const reader::RecordChunk& chunk) {
  State& state = *state_;
  if (chunk.source == state.source) {
    return state.plan;
  }
  if (chunk.source->columns.empty() && chunk.faults.size() == chunk.records.size()) {
    return std::make_shared<EmptyPlan>();
  }
  const std::shared_ptr<RowPlan> plan = make_plan(state.job, chunk);
  plan->start(chunk);
  if (state.job->script) {
    state.job->script->start();
  }

  std::vector<std::string> dropped = plan->matching().dropped;
  std::erase_if(dropped, [&](const std::string& name) {
    return !state.named_as_dropped.insert(name).second;
  });
  if (!dropped.empty() && !state.job->settings.options.on_unknown_key) {
    base::notice(fmt::format("no field takes {} {}, so {} not imported",
                             dropped.size() == 1 ? "column" : "columns", list_names(dropped),
                             dropped.size() == 1 ? "it is" : "they are"));
  }
  state.source = chunk.source;
  state.plan = plan;
  return plan;
}

bool Converter::sequential() const { return state_->job->script != nullptr; }

std::vector<std::uint32_t> Converter::generated_fields() const {
  std::vector<std::uint32_t> fields;
  for (const Constant& constant : state_->job->settings.constants) {
    if (constant.kind == Constant::Kind::now || constant.kind == Constant::Kind::uuid) {
      fields.push_back(constant.field);
    }
  }
  return fields;
}

bool Converter::generates_keys() const {
  const schema::Space& space = state_->job->settings.space;
  return !space.indexes.empty() &&
         std::ranges::any_of(generated_fields(), [&](std::uint32_t field) {
           return std::ranges::contains(space.primary().parts, field, &schema::KeyPart::field);
         });
}

void Converter::finish() {
  if (state_->job->script) {
    state_->job->script->finish();
  }
}

}  // namespace ttbulk::convert
