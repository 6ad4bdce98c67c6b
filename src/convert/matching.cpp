#include "convert/matching.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/nearest.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/reader/names.hpp"

namespace ttbulk::convert {
namespace {

using Columns = std::vector<std::optional<std::uint32_t>>;
using Match = Settings::Match;

// Each column costs far more to plan for than the byte that it takes in a file.
constexpr std::uint32_t kMaxColumns = 32'768;

class Matcher {
 public:
  Matcher(const Settings& settings, const std::string& file, const std::vector<std::string>& header,
          std::uint32_t width)
      : settings_(settings), space_(settings.space), file_(file) {
    if (width > kMaxColumns) {
      refuse(fmt::format(
          "it has {} columns, and the limit is {}; check its delimiter and line endings", width,
          kMaxColumns));
    }
    result_.names = header;
    result_.width = width;
    take_declared_names();
    for (const std::string& name : names_as_fields()) {
      const auto places = find_name(settings.field_names, name);
      named_.push_back(places.size() == 1 ? std::optional(places.front()) : std::nullopt);
    }
    field_total_ = static_cast<std::uint32_t>(space_.fields.size());
    for (const Constant& constant : settings.constants) {
      field_total_ = std::max(field_total_, constant.field + 1);
    }
    for (const Pair& pair : settings.pairs) {
      field_total_ = std::max(field_total_, pair.field + 1);
    }
    field_total_ = std::max(field_total_, space_.field_count);
  }

  Matching run(bool prefers_names) && {
    result_.columns.resize(field_total_);
    result_.min_fields = field_total_;
    if (settings_.match == Match::pairs) {
      by_pairs();
    } else if (goes_by_name(prefers_names)) {
      by_name();
    } else {
      by_position();
    }
    for (const Constant& constant : settings_.constants) {
      if (!constant.yields) {
        result_.columns[constant.field].reset();
      }
    }
    if (!scripted()) {
      check_required();
      list_dropped();
    }
    if (space_.bucket_field && settings_.options.ignore_bucket_id) {
      result_.columns[*space_.bucket_field].reset();
    }
    return std::move(result_);
  }

 private:
  [[noreturn]] void refuse(const std::string& problem) const {
    throw base::Error(fmt::format("cannot match {} to space {}: {}",
                                  file_ == "-" ? "the input" : base::quoted(file_, 200),
                                  base::quoted(space_.name), problem));
  }

  [[nodiscard]] bool scripted() const { return !settings_.options.transform.empty(); }

  // A space that --create made has other names for empty, repeated and odd ones.
  [[nodiscard]] std::vector<std::string> names_as_fields() const {
    std::vector<std::string> names = result_.names;
    const std::vector<std::string> made =
        reader::field_names(names, space_.bucket_field.has_value());
    for (std::size_t column = 0; column < names.size(); ++column) {
      if (made[column] != names[column] && space_.find_field(made[column])) {
        names[column] = made[column];
      }
    }
    return names;
  }

  // Whether --fields lists every column, and so gives new names to those of a header.
  [[nodiscard]] bool fields_name_columns() const {
    const std::vector<Declaration>& declared = settings_.declarations;
    if (declared.size() != result_.width || result_.names.empty()) {
      return declared.size() == result_.width;
    }
    bool renames = false;
    for (std::uint32_t column = 0; column < declared.size(); ++column) {
      const std::string& name = declared[column].name;
      const std::vector<std::uint32_t> places = find_name(result_.names, name);
      const std::vector<std::uint32_t> fields = find_name(settings_.field_names, name);
      if ((!places.empty() && places.front() != column) ||
          (!fields.empty() && settings_.constant_for(fields.front()) != nullptr)) {
        return false;
      }
      renames = renames || places.empty();
    }
    return renames && settings_.match != Match::pairs;
  }

  void take_declared_names() {
    const std::vector<Declaration>& declared = settings_.declarations;
    if (fields_name_columns()) {
      result_.names.clear();
      for (const Declaration& entry : declared) {
        result_.names.push_back(entry.name);
      }
      names_are_declared_ = true;
      return;
    }
    for (const Declaration& entry : declared) {
      if (!entry.type && entry.format.empty() && find_name(result_.names, entry.name).empty()) {
        refuse(result_.names.empty()
                   ? fmt::format("--fields names {}, but it has {}",
                                 base::counted(declared.size(), "column"), result_.width)
                   : fmt::format("--fields names column {}, but it has {}{}",
                                 base::quoted(entry.name), list_names(result_.names),
                                 base::suggestion(entry.name, result_.names)));
      }
    }
  }

  [[nodiscard]] bool goes_by_name(bool preferred) const {
    if (settings_.match != Match::automatic) {
      return settings_.match == Match::header;
    }
    if (preferred) {
      return !list_names(settings_.field_names).empty();
    }
    bool some = false;
    bool all = true;
    for (std::size_t column = 0; column < named_.size(); ++column) {
      some = some || named_[column];
      all = all && (named_[column] || base::trimmed(result_.names[column]).empty());
    }
    // A script sees the other columns by name, and --fields names them to leave them out.
    return some && (all || names_are_declared_ || scripted());
  }

  void by_name() {
    if (result_.names.empty()) {
      refuse("--match=header needs a header; add --header, or name the columns with --fields");
    }
    const auto exact = [&](std::uint32_t column, std::uint32_t field) {
      return result_.names[column] == settings_.field_names[field];
    };
    for (const bool exactly : {true, false}) {
      for (std::uint32_t column = 0; column < named_.size(); ++column) {
        const std::optional<std::uint32_t> field = named_[column];
        if (!field || exact(column, *field) != exactly) {
          continue;
        }
        std::optional<std::uint32_t>& taken = result_.columns[*field];
        if (!taken) {
          taken = column;
        } else if (exact(*taken, *field) == exactly) {
          refuse(fmt::format("columns {} and {} both name {}; choose with --match field=column",
                             *taken + 1, column + 1, space_.describe_field(*field)));
        }
      }
    }
    if (!scripted() && std::ranges::count(named_, std::optional<std::uint32_t>()) ==
                           static_cast<std::ptrdiff_t>(named_.size())) {
      refuse(fmt::format(
          "none of its columns ({}) has a field's name; use --match=position or field=column pairs",
          list_names(result_.names)));
    }
    result_.surplus = Matching::Surplus::rejected;
    result_.first_surplus = result_.width;
  }

  void by_pairs() {
    for (const Pair& pair : settings_.pairs) {
      const std::vector<std::uint32_t> places = find_name(result_.names, pair.column);
      if (places.size() > 1) {
        refuse(fmt::format("several columns are named {}; give --match the number of one",
                           base::quoted(pair.column)));
      }
      const auto column = places.empty() ? read_position(pair.column) : places.front();
      if (!column || *column >= result_.width) {
        refuse(fmt::format("--match names column {}, but it has {}{}", base::quoted(pair.column),
                           result_.names.empty() ? base::counted(result_.width, "unnamed column")
                                                 : list_names(result_.names),
                           base::suggestion(pair.column, result_.names)));
      }
      result_.columns[pair.field] = column;
    }
  }

  // Columns in order. Fields that --set fills have none, unless the file has one for every field.
  [[nodiscard]] Columns in_order(bool with_bucket) const {
    const bool full = result_.width >= field_total_;
    Columns columns(field_total_);
    std::uint32_t next = 0;
    for (std::uint32_t field = 0; field < field_total_; ++field) {
      if ((with_bucket || field != space_.bucket_field) &&
          (full || settings_.constant_for(field) == nullptr)) {
        columns[field] = next++;
      }
    }
    return columns;
  }

  [[nodiscard]] bool present(std::optional<std::uint32_t> column) const {
    return column && *column < result_.width;
  }

  [[nodiscard]] std::optional<std::uint32_t> unfilled(const Columns& columns) const {
    for (std::uint32_t field = 0; field < columns.size(); ++field) {
      if (settings_.required(field) && !present(columns[field])) {
        return field;
      }
    }
    return std::nullopt;
  }

  // A column that has the name of one field and the position of another.
  [[nodiscard]] std::optional<std::uint32_t> misplaced(const Columns& columns) const {
    for (std::uint32_t column = 0; column < named_.size(); ++column) {
      if (const auto field = named_[column]; field && columns[*field] != column) {
        return column;
      }
    }
    return std::nullopt;
  }

  static std::uint32_t used(const Columns& columns) {
    return static_cast<std::uint32_t>(
        std::ranges::count_if(columns, [](const auto& column) { return column.has_value(); }));
  }

  [[nodiscard]] Columns choose_bucket_reading(std::uint32_t bucket) const {
    Columns with = in_order(true);
    Columns without = in_order(false);
    if (result_.width > used(without)) {
      return with;
    }
    if (!present(with[bucket]) || unfilled(with)) {
      return without;
    }
    if (misplaced(with).has_value() != misplaced(without).has_value()) {
      return misplaced(with) ? without : with;
    }
    refuse(fmt::format(
        "its {} fit both with and without {}; say which with --match field=column pairs",
        base::counted(result_.width, "column"), space_.describe_field(bucket)));
  }

  void by_position() {
    result_.columns =
        space_.bucket_field ? choose_bucket_reading(*space_.bucket_field) : in_order(true);
    const auto column = misplaced(result_.columns);
    if (column && settings_.match == Match::automatic) {
      refuse(fmt::format(
          "only some columns have a field's name, and {} is not in that field's position; choose "
          "--match=header, --match=position or field=column pairs",
          base::quoted(result_.names[*column])));
    }
    result_.first_surplus = used(result_.columns);
    if (space_.field_count != 0) {
      if (result_.width > result_.first_surplus) {
        refuse(fmt::format("it has {}, but the space's field_count is {}; pick some with --match",
                           base::counted(result_.width, "column"), space_.field_count));
      }
      result_.surplus = Matching::Surplus::rejected;
      return;
    }
    result_.surplus = Matching::Surplus::appended;
    while (result_.first_surplus < result_.width) {
      result_.columns.emplace_back(result_.first_surplus++);
    }
    while (result_.min_fields > 0 && may_be_absent(result_.min_fields - 1)) {
      --result_.min_fields;
    }
  }

  [[nodiscard]] bool may_be_absent(std::uint32_t field) const {
    return settings_.constant_for(field) == nullptr && field != space_.bucket_field &&
           (field >= space_.fields.size() ||
            (space_.fields[field].nullable && !space_.fields[field].filled_when_null));
  }

  void check_required() const {
    if (const auto field = unfilled(result_.columns)) {
      refuse(fmt::format("no column fills the required {} (it has {}); use --match or --set",
                         space_.describe_field(*field),
                         result_.names.empty() ? base::counted(result_.width, "column")
                                               : list_names(result_.names)));
    }
  }

  void list_dropped() {
    std::vector<bool> feeds(result_.width);
    for (const std::optional<std::uint32_t>& column : result_.columns) {
      if (column && *column < result_.width) {
        feeds[*column] = true;
      }
    }
    for (std::uint32_t column = 0; column < result_.width; ++column) {
      if (!feeds[column]) {
        const bool named = column < result_.names.size() && !result_.names[column].empty();
        result_.dropped.push_back(named ? result_.names[column] : std::to_string(column + 1));
      }
    }
  }

  const Settings& settings_;
  const schema::Space& space_;
  const std::string& file_;
  Matching result_;
  // The field whose name each column has.
  Columns named_;
  std::uint32_t field_total_ = 0;
  bool names_are_declared_ = false;
};

}  // namespace

Matching match_columns(const Settings& settings, const std::string& file,
                       const std::vector<std::string>& header, std::uint32_t width,
                       bool prefers_names) {
  return Matcher(settings, file, header, width).run(prefers_names);
}

}  // namespace ttbulk::convert
