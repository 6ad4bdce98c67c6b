#include "convert/declared.hpp"

#include <fmt/core.h>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::convert {
namespace {

using schema::Type;

// Where it is not, the field reads the value's text as it would a file's.
bool leaves_room(const value::Spec& field, Type declared) {
  if (value::is_open(field.type)) {
    return value::server_has(field.server, declared) &&
           (field.type == Type::any || value::is_scalar(field.server, declared));
  }
  if (declared == Type::datetime && value::is_numeric(field.type)) {
    return true;
  }
  return field.type == declared || (field.type == Type::number && value::is_numeric(declared) &&
                                    value::server_has(field.server, declared));
}

}  // namespace

void declare_column(Feed& feed, const database::Column& column, const Declaration& entry,
                    const Settings& settings) {
  value::Spec& spec = feed.spec;
  const Type type = column.type.empty() ? Type::string : value::type_named(column.type);
  // Without its DDL a BIT is binary too, and its value 49 would pass for the digit 1.
  if (type == Type::varbinary && !entry.type &&
      (value::is_numeric(spec.type) || spec.type == Type::boolean)) {
    throw base::Error(fmt::format(
        "column {} is binary, and its field is {}; if the bytes are text, say so with --fields "
        "NAME:{}, and for a BIT use a dump that has its DDL",
        base::quoted(column.name), schema::type_name(spec.type), schema::type_name(spec.type)));
  }
  // The flags that describe values are for those that the database takes for text.
  const bool is_text = type == Type::string;
  if (!is_text || spec.numbers.notations.size() != 1) {
    spec.numbers = {};
  }
  value::DateStyle dates = settings.dates;
  if (!is_text || dates.input.kind == value::DateForm::Kind::everyday) {
    dates.input = {.kind = value::DateForm::Kind::iso};
  }

  if (type == Type::datetime) {
    dates = dates.with(column.format);
  } else if (type == Type::array) {
    spec.json_dates = std::make_shared<value::DateStyle>(value::DateStyle{.zone = dates.zone});
  }

  if (column.format == database::kJsonFormat) {
    value::declare(spec, entry.type, entry.format, dates);
    feed.is_json = value::is_open(spec.type) || spec.type == Type::map ||
                   (spec.type == Type::array && !spec.list_item);
    spec.literal_json = true;
    feed.null_is_taken = column.nullable;
  } else if (entry.type.value_or(type) == type && entry.format.empty() && leaves_room(spec, type)) {
    value::declare(spec, type, column.format, dates);
  } else {
    value::declare(spec, entry.type, entry.format, dates);
  }
}

}  // namespace ttbulk::convert
