#include "job/design.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "job/census.hpp"
#include "job/stop_on_signal.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/hash.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/convert/converter.hpp"
#include "ttbulk/infer/key.hpp"
#include "ttbulk/io/open.hpp"
#include "ttbulk/io/spool.hpp"
#include "ttbulk/reader/input.hpp"
#include "ttbulk/reader/names.hpp"

namespace ttbulk::job {
namespace {

using infer::Key;
using infer::Slot;
using schema::Type;

// The one that was given, or else the table's, or the first file's up to its first dot.
std::string space_name(const ImportOptions& options, const std::string& input) {
  const std::string file = std::filesystem::path(input == "-" ? "" : input).filename().string();
  for (const std::string& name : {options.target.space, options.reader.database.table,
                                  reader::tidy_name(file.substr(0, file.find('.')))}) {
    if (!name.empty()) {
      return name;
    }
  }
  return "imported";
}

// Where a file's rows are, and how they are cut.
struct Top {
  std::vector<std::string> columns;
  char delimiter = 0;
  std::uint64_t first_line = 0;

  explicit Top(const reader::RecordChunk& chunk)
      : columns(chunk.source->columns),
        delimiter(chunk.source->width > 1 ? chunk.source->delimiter : '\0'),
        first_line(chunk.records.empty() ? 0 : chunk.records.front().line) {}
  bool operator==(const Top&) const = default;
};

class Designer {
 public:
  Designer(const ImportOptions& options, const std::vector<std::string>& inputs,
           const Destination& destination, std::stop_token stop)
      : options_(options),
        inputs_(inputs),
        sharded_(destination.sharded),
        stop_(std::move(stop)),
        draft_({.space = {.name = space_name(options, inputs.front()),
                          .vinyl = options.design.vinyl,
                          .server = destination.server},
                .sharded = sharded_,
                .has_bucket_ids = options.convert.ignore_bucket_id ||
                                  options.batch.given_buckets == batch::GivenBuckets::keep,
                .convert = options.convert}) {}

  schema::Space run(const Observer& observer) {
    for (const std::string& name : inputs_) {
      const reader::RecordChunk top = read_top(name, draft_.hints());
      draft_.add_file(top);
      tops_.push_back(top.source->declaration ? std::nullopt : std::optional(Top(top)));
    }
    Census census = read_rows(observer);
    check_was_read(census);
    schema::Space space = draft_.settle(census.clues);
    if (space.fields.empty()) {
      throw base::Error("the input has no columns to make a space of");
    }
    const Key key = choose_key(space, census);
    infer::add_indexes(space, key, sharded_);
    check_import_agrees(space);
    for (std::uint32_t field = 0; field < census.clues.size(); ++field) {
      if (const std::string_view flag = census.clues[field].settling_flag(); !flag.empty()) {
        base::notice(
            fmt::format("{} is a string, as its values can be read in two ways; {} tells which",
                        space.describe_field(field), flag));
      }
    }
    if (key.empty()) {
      base::notice(
          fmt::format("{}, so keys are generated, in {}; --key names columns to use instead",
                      draft_.is_open() ? "the first column does not tell the rows apart"
                                       : "the source has no key",
                      space.describe_field(space.primary().parts.front().field)));
    }
    return space;
  }

 private:
  [[nodiscard]] reader::RecordChunk read_top(const std::string& name, reader::Hints hints) const {
    hints.quiet = true;
    reader::Options options = options_.reader;
    options.limit.reset();
    reader::RecordChunk top;
    reader::Input({name}, std::move(options), std::move(hints), stop_).next(top);
    return top;
  }

  // A reading that meets new fields, or sees a script drop some, is done again with the right ones.
  Census read_rows(const Observer& observer) {
    if (!draft_.is_open()) {
      return {.clues = std::vector<infer::Clues>(draft_.slots().size())};
    }
    while (true) {
      Census census =
          take_census(options_, inputs_, draft_, options_.design.key.empty(), stop_, observer);
      if (!draft_.add_keys(census.unknown_keys) && !draft_.add_unnamed(census.surplus_columns) &&
          !draft_.drop_unused(census.clues)) {
        return census;
      }
    }
  }

  // A space made from the other rows would outlast the mistake, and could change the mended rows.
  void check_was_read(const Census& census) const {
    if (census.rejected == 0) {
      return;
    }
    const std::string rejects = fmt::format(
        "{} of {} rejected; line {}: {}", census.rejected, base::counted(census.rows, "row"),
        base::position_text(census.reject_position, inputs_), census.reject_reason);
    // These make no space before they have met the rejects themselves.
    const bool checked_later = options_.target.dry_run || options_.mode.atomic ||
                               (options_.mode.drop && !options_.mode.schema_only);
    if (census.rejected == census.rows ||
        (!checked_later && options_.batch.error_budget.is_exceeded(census.rejected, census.rows))) {
      throw base::Error("no space is designed with " + rejects);
    }
    base::notice("the design goes by the good rows alone, with " + rejects);
  }

  // Empty if one has to be generated.
  Key choose_key(const schema::Space& space, Census& census) const {
    if (!options_.design.key.empty()) {
      return infer::named_key(space, options_.design.key);
    }
    const std::vector<Slot> slots = draft_.slots();
    std::map<std::size_t, std::uint32_t> parts;
    for (std::uint32_t field = 0; field < slots.size(); ++field) {
      if (slots[field].key_part) {
        parts[*slots[field].key_part] = field;
      }
    }
    Key key;
    for (const auto& [part, field] : parts) {
      key.push_back(field);
    }
    const auto indexed = [&](std::uint32_t field) {
      return infer::can_index(space.fields[field].type);
    };
    if (!key.empty() && std::ranges::all_of(key, indexed)) {
      return key;
    }
    if (slots.front().filler == Slot::Filler::input && indexed(0) &&
        is_unique(space.fields.front(), census)) {
      return {0};
    }
    const auto uuid = std::ranges::find(slots, Slot::Filler::uuid, &Slot::filler);
    return uuid == slots.end() ? Key() : Key{static_cast<std::uint32_t>(uuid - slots.begin())};
  }

  bool is_unique(const schema::Field& field, Census& census) const {
    const infer::Clues& clues = census.clues.front();
    if (!census.first_values || census.first_values->rows() == 0 || field.type == Type::scalar ||
        clues.has_null(field.type)) {
      return false;
    }
    if (clues.has_one_spelling(field.type)) {
      return !has_repeat(*census.first_values);
    }
    // 1.5 and 1.50 are one key, and so is an instant in two zones.
    const infer::TextRules rules = draft_.rules_for({});
    value::Spec spec = field.type == Type::datetime ? rules.dates : rules.numbers;
    spec.type = field.type;
    Spill keys;
    base::Buffer value;
    base::Buffer key;
    census.first_values->read_all([&](const Keyed& row) {
      if (stop_.stop_requested()) {
        throw base::Interrupted();
      }
      value.clear();
      key.clear();
      const bool encoded =
          !row.tuple.empty() &&
          value::encode(spec, base::first_token(row.key).data, clues.reading(), value).empty();
      infer::append_key(encoded ? value.view() : row.key, key);
      keys.add({.hash = base::hash(key.view()), .key = key.view()});
    });
    return !has_repeat(keys);
  }

  // An import goes by the space, and must find the same header and rows as the design did.
  void check_import_agrees(const schema::Space& space) const {
    convert::Options silent = options_.convert;
    silent.on_unknown_key = [](const std::string&) {};
    convert::Converter converter(space, std::move(silent), {});
    for (std::size_t file = 0; file < inputs_.size(); ++file) {
      if (!tops_[file]) {
        continue;
      }
      const reader::RecordChunk top = read_top(inputs_[file], converter.hints());
      if (const Top seen(top); seen != *tops_[file]) {
        throw base::Error(
            fmt::format("an import could read the top of {} in another way; settle it with {}",
                        io::shown_name(inputs_[file]),
                        seen.delimiter != tops_[file]->delimiter ? "--delimiter"
                        : !options_.reader.header                ? "--header or --no-header"
                                                                 : "--skip-rows"));
      }
      std::ignore = converter.plan_for(top);
    }
  }

  const ImportOptions& options_;
  const std::vector<std::string>& inputs_;
  bool sharded_;
  std::stop_token stop_;
  infer::Draft draft_;
  // Unset for a database, of which nothing is guessed.
  std::vector<std::optional<Top>> tops_;
};

}  // namespace

schema::Space design_space(const ImportOptions& options, const std::vector<std::string>& inputs,
                           const Destination& destination, const std::atomic<bool>& interrupted,
                           const Observer& observer) {
  const StopOnSignal stop(interrupted);
  Designer designer(options, inputs, destination, stop.token());
  for (const std::string& name : inputs) {
    if (!reader::can_read_again(name) && !io::is_spooled(name)) {
      io::spool(name, std::filesystem::temp_directory_path(), [&] { return interrupted.load(); });
    }
  }
  return designer.run(observer);
}

}  // namespace ttbulk::job
