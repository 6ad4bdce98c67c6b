#include "convert/json_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <utility>

#include "convert/json_record.hpp"
#include "convert/quick.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/io/open.hpp"

namespace ttbulk::convert {
namespace {

using value::Problem;
using Match = Settings::Match;

constexpr std::size_t kMaxOutlineKeys = 4096;
constexpr std::size_t kMaxNamedKeys = 100;

std::string_view json_of(const reader::RecordChunk& chunk, const reader::Record& record) {
  return record.cell_count != 0 ? base::trimmed(chunk.text(chunk.cells_of(record).front())) : "";
}

// What a file's first valid records look like.
struct Outline {
  // Set if the first one is an array.
  std::optional<std::uint32_t> elements;
  // Of the objects, in the order met.
  std::vector<std::string> keys;
  // The line of the first record that is not valid, and why.
  std::string fault;
};

Outline outline_of(const reader::RecordChunk& chunk) {
  Outline outline;
  const JsonPaths none;
  JsonRecord record(none, Datum::Kind::text);
  std::set<std::string> seen;
  for (const reader::Record& each : chunk.records) {
    const std::string_view json = json_of(chunk, each);
    std::vector<Datum> values;
    if (json.starts_with('[') && seen.empty() && record.read_array(json, values).empty() &&
        !values.empty()) {
      return {.elements = static_cast<std::uint32_t>(values.size())};
    }
    if (json.starts_with('[')) {
      continue;
    }
    if (const Problem problem = record.read_object(json, values); !problem.empty()) {
      if (outline.fault.empty()) {
        outline.fault = fmt::format(
            "line {}: {}", each.line,
            json.empty() && !chunk.faults.empty() ? chunk.faults.front().reason : problem);
      }
    } else {
      for (const std::string& key : record.unknown_keys()) {
        if (seen.size() < kMaxOutlineKeys && seen.insert(key).second) {
          outline.keys.push_back(key);
        }
      }
    }
    record.unknown_keys().clear();
  }
  return outline;
}

// Objects differ in their keys, so a header is made up: the keys that could feed a field.
std::vector<std::string> wanted_keys(const Settings& settings, const Outline& outline) {
  std::vector<std::string> keys;
  const auto want = [&](const std::string& key) {
    if (!key.empty() && !std::ranges::contains(keys, key)) {
      keys.push_back(key);
    }
  };
  for (const Pair& pair : settings.pairs) {
    want(pair.column);
  }
  if (settings.match == Match::position) {
    return outline.keys;
  }
  for (std::uint32_t field = 0; settings.pairs.empty() && field < settings.field_names.size();
       ++field) {
    const Constant* constant = settings.constant_for(field);
    want(constant == nullptr || constant->yields ? settings.field_names[field] : "");
  }
  if (keys.empty()) {
    for (const Declaration& entry : settings.declarations) {
      want(entry.name);
    }
  }
  return keys;
}

// How one file's records become columns.
struct Layout {
  Matching matching;
  JsonPaths paths;
  // How many columns the paths lead to.
  std::uint32_t path_columns = 0;
  // Columns are an array's positions, and not an object's keys.
  bool positional = false;
};

Layout positional_layout(const Settings& settings, const std::string& file, std::uint32_t width) {
  Layout layout{.matching = match_columns(settings, file, {}, width), .positional = true};
  // An object among arrays goes by its fields' names.
  for (std::size_t field = 0; field < settings.field_names.size(); ++field) {
    if (const auto column = layout.matching.columns[field]; column && settings.pairs.empty()) {
      layout.paths.add_key(settings.field_names[field], *column);
      layout.path_columns = std::max(layout.path_columns, *column + 1);
    }
  }
  return layout;
}

Layout named_layout(const Job& job, const std::string& file, const Outline& outline) {
  const Settings& settings = job.settings;
  std::vector<std::string> keys = wanted_keys(settings, outline);
  if (job.script) {
    // A script sees the other keys too.
    for (const std::string& key : outline.keys) {
      if (find_name(keys, key).empty()) {
        keys.push_back(key);
      }
    }
  }
  if (keys.empty() && outline.keys.empty() && !outline.fault.empty()) {
    throw base::Error(fmt::format("{} starts with no valid JSON record; {}", io::shown_name(file),
                                  outline.fault));
  }
  if (keys.empty()) {
    throw base::Error(fmt::format(
        "space {} has no field names to match JSON keys by; list the keys in order with --fields",
        base::quoted(settings.space.name)));
  }
  Layout layout{.path_columns = static_cast<std::uint32_t>(keys.size())};
  layout.matching = match_columns(settings, file, keys, layout.path_columns);
  for (std::uint32_t column = 0; column < keys.size(); ++column) {
    if (settings.pairs.empty()) {
      layout.paths.add_key(keys[column], column);
    } else {
      layout.paths.add_path(keys[column], column);
    }
  }
  return layout;
}

// Any record may bring a new key, so these are named as they are met, once in the whole run.
void name_dropped_keys(std::vector<std::string>& keys) {
  static std::mutex mutex;
  static std::set<std::string> named;
  const std::lock_guard lock(mutex);
  std::erase_if(keys, [](const std::string& key) {
    return named.size() == kMaxNamedKeys || !named.insert(key.substr(0, 200)).second;
  });
  if (!keys.empty()) {
    base::notice(fmt::format("no field takes the JSON {} {}, so {} not imported",
                             keys.size() == 1 ? "key" : "keys", list_names(keys),
                             keys.size() == 1 ? "it is" : "they are"));
  }
  keys.clear();
}

class JsonSplitter final : public Splitter {
 public:
  JsonSplitter(const Settings& settings, const Layout& layout, const reader::Source& source)
      : settings_(settings),
        layout_(layout),
        source_(source),
        record_(layout.paths,
                settings.options.null_marker ? Datum::Kind::bare : Datum::Kind::text) {}

  Problem split(const reader::RecordChunk& chunk, const reader::Record& record,
                std::vector<Datum>& columns) override {
    const std::string_view json = json_of(chunk, record);
    if (!json.starts_with('[')) {
      return split_object(json, columns);
    }
    return layout_.positional ? split_array(json, columns) : split_array_by_name(json, columns);
  }

 private:
  Problem split_object(std::string_view json, std::vector<Datum>& columns) {
    columns.resize(layout_.path_columns);
    Problem problem = record_.read_object(json, columns);
    const auto absent = [](const Datum& datum) { return datum.kind == Datum::Kind::null; };
    if (problem.empty() && std::ranges::all_of(columns, absent) && json.contains('"')) {
      problem = "none of the record's keys feeds a field; pair them with --match field=key";
    }
    if (const auto& tell = settings_.options.on_unknown_key) {
      std::ranges::for_each(std::exchange(record_.unknown_keys(), {}), std::cref(tell));
    } else if (!record_.unknown_keys().empty()) {
      name_dropped_keys(record_.unknown_keys());
    }
    return problem;
  }

  Problem split_array(std::string_view json, std::vector<Datum>& columns) {
    Problem problem = record_.read_array(json, columns);
    if (problem.empty() && columns.size() != layout_.matching.width && !source_.ragged) {
      return fmt::format("the record has {}, but the first has {}; --ragged allows that",
                         base::counted(columns.size(), "element"), layout_.matching.width);
    }
    return problem;
  }

  // An array among objects: each element goes to the key of the field in its position.
  Problem split_array_by_name(std::string_view json, std::vector<Datum>& columns) {
    elements_.clear();
    if (Problem problem = record_.read_array(json, elements_); !problem.empty()) {
      return problem;
    }
    if (!by_position_ || by_position_->width != elements_.size()) {
      try {
        by_position_ = match_columns(settings_, source_.origin.name, {},
                                     static_cast<std::uint32_t>(elements_.size()));
      } catch (const base::Error& error) {
        return error.what();
      }
    }
    const auto& keys = layout_.matching.columns;
    if (by_position_->columns.size() > keys.size()) {
      return "the array has more elements than the space has fields";
    }
    columns.resize(layout_.path_columns);
    for (std::size_t field = 0; field < by_position_->columns.size(); ++field) {
      const std::optional<std::uint32_t> position = by_position_->columns[field];
      const std::optional<std::uint32_t> key = keys[field];
      if (position && *position < elements_.size() && key && *key < columns.size()) {
        columns[*key] = elements_[*position];
      }
    }
    return {};
  }

  const Settings& settings_;
  const Layout& layout_;
  const reader::Source& source_;
  JsonRecord record_;
  std::vector<Datum> elements_;
  std::optional<Matching> by_position_;
};

class JsonPlan final : public RowPlan {
 public:
  JsonPlan(const std::shared_ptr<const Job>& shared,
           const std::shared_ptr<const reader::Source>& source, Layout layout)
      : RowPlan(shared, source, layout.matching), file_(*source), layout_(std::move(layout)) {}

 private:
  [[nodiscard]] std::unique_ptr<Splitter> make_splitter() const override {
    return std::make_unique<JsonSplitter>(job().settings, layout_, file_);
  }

  void write_rows(Pass& pass) const override {
    const bool plain = !job().script && pass.chunk.faults.empty();
    for (std::uint32_t number = 0; number < pass.chunk.records.size(); ++number) {
      const std::size_t start = pass.tuples.bytes.size();
      if (!plain || !write_plain_row(pass, pass.chunk.records[number])) {
        pass.tuples.bytes.truncate(start);
        write_row(pass, number);
      }
    }
  }

  // False for a record that has a fault, or more or fewer values than usual.
  [[gnu::flatten]] bool write_plain_row(Pass& pass, const reader::Record& record) const {
    std::vector<Datum>& columns = pass.columns;
    columns.clear();
    if (!pass.splitter->split(pass.chunk, record, columns).empty() ||
        columns.size() != matching().width) {
      return false;
    }
    base::Buffer& out = pass.tuples.bytes;
    const std::uint32_t count = field_count(columns.size());
    base::Packer(out).pack_array(count);
    for (std::uint32_t field = 0; field < count; ++field) {
      const Feed& feed = feeds()[field];
      const std::size_t column = feed.column.value_or(columns.size());
      const Datum datum = column < columns.size() ? columns[column] : Datum{};
      if ((feed.spec.dates || !write_json_quickly(feed.spec.type, datum, out)) &&
          !write_field(pass, field, datum, record.line).empty()) {
        return false;
      }
    }
    pass.tuples.ends.push_back(static_cast<std::uint32_t>(out.size()));
    return true;
  }

  // RowPlan keeps it alive.
  const reader::Source& file_;
  Layout layout_;
};

}  // namespace

std::shared_ptr<RowPlan> make_json_plan(const std::shared_ptr<const Job>& job,
                                        const reader::RecordChunk& first) {
  const std::string& file = first.source->origin.name;
  const Outline outline = outline_of(first);
  return std::make_shared<JsonPlan>(job, first.source,
                                    outline.elements
                                        ? positional_layout(job->settings, file, *outline.elements)
                                        : named_layout(*job, file, outline));
}

}  // namespace ttbulk::convert
