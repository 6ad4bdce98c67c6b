#include "cli/preview_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/text_table.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/io/open.hpp"
#include "ttbulk/value/spec.hpp"

namespace ttbulk::cli {
namespace {

using job::Preview;

std::string dialect_of(const reader::Source& source) {
  if (source.declaration) {
    return fmt::format("a database's table, {}", base::counted(source.width, "column"));
  }
  if (source.shape != reader::Shape::columns) {
    return source.shape == reader::Shape::json ? "JSON" : "msgpack";
  }
  const std::string& ending = source.origin.line_ending;
  return fmt::format("{}, {}{}, {}, {} line endings", base::counted(source.width, "column"),
                     source.delimiter == 0 ? "no delimiter"
                     : source.delimiter == '\t'
                         ? "split by tabs"
                         : "split by " + base::quoted({&source.delimiter, 1}),
                     source.marks_nulls ? " with backslash escapes" : "",
                     source.columns.empty() ? "no header" : "with a header",
                     ending == "\n"   ? "LF"
                     : ending == "\r" ? "CR"
                                      : "CRLF");
}

std::string supply_of(const Preview& preview, std::uint32_t field) {
  const schema::Space& space = preview.space;
  const convert::Supply supply =
      field < preview.supplies.size() ? preview.supplies[field] : convert::Supply();
  const bool keyed = preview.source->shape == reader::Shape::json && !supply.name.empty();
  const bool automatic = field == space.row_uuid_field() || field == space.bucket_field;
  if (supply.column && !(keyed && automatic)) {
    return keyed ? "key " + supply.name : fmt::format("{} {}", *supply.column + 1, supply.name);
  }
  if (field == space.row_uuid_field() || field == space.sequence_field) {
    return "(generated)";
  }
  if (supply.constant) {
    return "--set " + *supply.constant;
  }
  if (field == space.bucket_field) {
    return "(computed)";
  }
  return preview.scripted                                                      ? "(script)"
         : field < space.fields.size() && space.fields[field].filled_when_null ? "(default)"
                                                                               : "(null)";
}

std::string name_of(const schema::Space& space, std::size_t field) {
  const bool named = field < space.fields.size() && !space.fields[field].name.empty();
  return named ? space.fields[field].name : std::to_string(field + 1);
}

std::string fields_table(const Preview& preview, std::size_t width) {
  const schema::Space& space = preview.space;
  std::vector<TextColumn> columns = {{"field"}, {"type"}, {"key"}, {"from column"}};
  for (std::uint32_t field = 0; field < std::max(space.fields.size(), preview.supplies.size());
       ++field) {
    const schema::Field format =
        field < space.fields.size() ? space.fields[field] : schema::Field();
    const std::vector<schema::KeyPart>& parts = space.primary().parts;
    const auto part = std::ranges::find(parts, field, &schema::KeyPart::field);
    columns[0].cells.push_back(name_of(space, field));
    columns[1].cells.push_back(
        fmt::format("{}{}", schema::type_name(format.type), format.nullable ? " or null" : ""));
    columns[2].cells.push_back(part == parts.end() ? ""
                               : parts.size() == 1 ? "yes"
                                                   : std::to_string(part - parts.begin() + 1));
    columns[3].cells.push_back(supply_of(preview, field));
  }
  // The two columns of names share what the others and the gaps leave.
  constexpr std::size_t kOthers = 27;
  return text_table(columns, width, (width - kOthers) / 2);
}

std::string rows_table(const Preview& preview, std::size_t width) {
  const schema::Space& space = preview.space;
  std::vector<const Preview::Row*> rows;
  std::vector<TextColumn> columns = {{.title = "line", .to_the_right = true}};
  std::size_t fields = 0;
  for (const Preview::Row& row : preview.rows) {
    if (row.reason.empty()) {
      rows.push_back(&row);
      columns.front().cells.push_back(std::to_string(row.line));
      fields = std::max(fields, row.values.size());
    }
  }
  for (std::size_t field = 0; field < fields; ++field) {
    const bool numeric = field < space.fields.size() && value::is_numeric(space.fields[field].type);
    TextColumn column{.title = name_of(space, field), .to_the_right = numeric};
    for (const Preview::Row* row : rows) {
      const auto value = field < row->values.size() ? row->values[field] : std::nullopt;
      // Quotes show what would otherwise look like null or like padding.
      const bool unseen = value && (value->empty() || base::trimmed(*value) != *value);
      column.cells.push_back(unseen ? '"' + *value + '"' : value.value_or(""));
    }
    const bool filled_later = (field == space.sequence_field || field == space.bucket_field) &&
                              std::ranges::count(column.cells, "") == std::ssize(rows);
    // An import draws other UUIDs.
    if (!filled_later && field != space.row_uuid_field()) {
      columns.push_back(std::move(column));
    }
  }
  constexpr std::size_t kUuidLength = 36;
  return rows.empty() ? "" : text_table(columns, width, std::min(kUuidLength, width / 2));
}

}  // namespace

std::string preview_text(const Preview& preview, bool designed, std::size_t width) {
  const reader::Source& source = *preview.source;
  std::string text =
      fmt::format("{}{}\n{}\n\n{}\n\n{}\n", base::printable(io::shown_name(source.origin.name)),
                  preview.files > 1 ? fmt::format(", the first of {} files", preview.files) : "",
                  dialect_of(source),
                  designed ? "The space that --create would make:"
                           : fmt::format("Into space {}:", base::quoted(preview.space.name)),
                  fields_table(preview, width));
  text += preview.rows.empty() ? "There are no rows.\n" : rows_table(preview, width);
  for (const Preview::Row& row : preview.rows) {
    if (!row.reason.empty()) {
      text += fmt::format("{}line {}: {}\n", text.ends_with("\n\n") ? "" : "\n", row.line,
                          base::printable(row.reason));
    }
  }
  return text;
}

}  // namespace ttbulk::cli
