#include "convert/msgpack_plan.hpp"

#include <algorithm>

#include "ttbulk/base/unpacker.hpp"

namespace ttbulk::convert {
namespace {

class ArraySplitter final : public Splitter {
 public:
  value::Problem split(const reader::RecordChunk& chunk, const reader::Record& record,
                       std::vector<Datum>& columns) override {
    base::split_array(chunk.original(record), values_);
    for (const std::string_view value : values_) {
      columns.push_back(value == base::kPackedNil ? Datum() : Datum{Datum::Kind::packed, value});
    }
    return {};
  }

 private:
  std::vector<std::string_view> values_;
};

class MsgpackPlan final : public RowPlan {
 public:
  using RowPlan::RowPlan;

 private:
  [[nodiscard]] std::unique_ptr<Splitter> make_splitter() const override {
    return std::make_unique<ArraySplitter>();
  }
};

}  // namespace

std::shared_ptr<RowPlan> make_msgpack_plan(std::shared_ptr<const Job> job,
                                           const reader::RecordChunk& first) {
  if (job->script) {
    throw base::UsageError("--transform takes text and JSON, not msgpack");
  }
  const reader::Source& source = *first.source;
  // Tuples may stop short of their trailing nulls, so the widest of the first ones sets the width.
  std::uint64_t width = source.width;
  for (std::size_t index = 0; source.columns.empty() && index < first.records.size(); ++index) {
    width = std::max(width, base::first_token(first.original(first.records[index])).number);
  }
  Matching matching = match_columns(job->settings, source.origin.name, source.columns,
                                    static_cast<std::uint32_t>(width));
  return std::make_shared<MsgpackPlan>(std::move(job), first.source, std::move(matching));
}

}  // namespace ttbulk::convert
