#include <fmt/core.h>

#include <array>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/nearest.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/value/date.hpp"
#include "ttbulk/value/number.hpp"
#include "ttbulk/value/spec.hpp"

namespace ttbulk::value {
namespace {

using schema::Type;

// The type that values of type `declared` get in a field of type `field`.
Type stored_type(const Spec& spec, Type declared) {
  const Type field = spec.type;
  if (field == Type::any || (field == Type::scalar && is_scalar(spec.server, declared)) ||
      (field == Type::number && is_numeric(declared))) {
    if (!server_has(spec.server, declared)) {
      throw base::UsageError(fmt::format(
          "Tarantool {}.{} has no {} type{}", spec.server.major, spec.server.minor,
          schema::type_name(declared),
          declared == Type::datetime ? "; store it as text or a number, as in at:date:>iso" : ""));
    }
    return declared;
  }
  if (field != declared && !(is_numeric(field) && is_numeric(declared))) {
    throw base::UsageError(fmt::format("a field of type {} cannot hold a value of type {}",
                                       schema::type_name(field), schema::type_name(declared)));
  }
  return field;
}

void declare_date(Spec& spec, const DateStyle& style) {
  if (is_open(spec.type) && style.output) {
    spec.type = style.output->kind == DateForm::Kind::unix_time ? Type::number : Type::string;
  } else if (spec.type != Type::string && !is_numeric(spec.type)) {
    spec.type = stored_type(spec, Type::datetime);
  }
  spec.dates = std::make_shared<DateStyle>(style);
}

// "separator[>type]".
void declare_list(Spec& spec, std::string_view format, const DateStyle& dates) {
  const std::size_t arrow = format.find('>', 1);
  spec.list_separator = format.substr(0, arrow);
  Spec item{.server = spec.server};
  // No column settles the items, so they get a convention that has one reading.
  if (spec.numbers.notations.size() == 1) {
    item.numbers = spec.numbers;
  }
  DateStyle item_dates = dates;
  if (dates.input.kind == DateForm::Kind::everyday) {
    item_dates.input.kind = DateForm::Kind::iso;
  }
  if (arrow != format.npos) {
    declare(item, type_named(format.substr(arrow + 1)), "", item_dates);
  }
  spec.list_item = std::make_shared<Spec>(std::move(item));
}

Spec::Binary binary_named(std::string_view name) {
  if (name != "raw" && name != "base64" && name != "hex") {
    throw base::UsageError(
        fmt::format("varbinary is raw, base64 or hex, not {}", base::quoted(name)));
  }
  return name == "raw"   ? Spec::Binary::raw
         : name == "hex" ? Spec::Binary::hex
                         : Spec::Binary::base64;
}

}  // namespace

bool is_scalar(schema::Version server, Type type) {
  return type != Type::array && type != Type::map && type != Type::interval &&
         (type != Type::uuid || server >= schema::Version{2, 10});
}

Type type_named(std::string_view name) {
  constexpr auto kAliases = std::to_array<std::pair<std::string_view, Type>>({
      {"int", Type::integer},
      {"long", Type::integer},
      {"float", Type::double_float},
      {"bool", Type::boolean},
      {"date", Type::datetime},
      {"timestamp", Type::datetime},
      {"binary", Type::varbinary},
  });
  for (const auto& [alias, type] : kAliases) {
    if (base::equal_ignoring_case(alias, name)) {
      return type;
    }
  }
  if (const std::optional<Type> type = schema::parse_type(name)) {
    return *type;
  }
  std::vector<std::string> known;
  for (int type = 0; type <= static_cast<int>(Type::decimal256); ++type) {
    known.emplace_back(schema::type_name(static_cast<Type>(type)));
  }
  const std::string nearest = base::suggestion(name, known);
  throw base::UsageError(fmt::format(
      "{} is not a type{}", base::quoted(name),
      nearest.empty() ? "; use one of Tarantool's, such as string, integer or datetime" : nearest));
}

void declare(Spec& spec, std::optional<Type> declared, std::string_view format,
             const DateStyle& dates) {
  if (declared.value_or(spec.type) == Type::datetime) {
    declare_date(spec, dates.with(format));
    return;
  }
  if (declared) {
    spec.type = stored_type(spec, *declared);
  }
  if (format.empty() ||
      (format == "json" && (spec.type == Type::array || spec.type == Type::map))) {
    return;
  }
  if (spec.type == Type::varbinary) {
    spec.binary = binary_named(format);
  } else if (spec.type == Type::array) {
    declare_list(spec, format, dates);
  } else {
    throw base::UsageError(fmt::format("type {} takes no format; datetime, varbinary and array do",
                                       schema::type_name(spec.type)));
  }
}

}  // namespace ttbulk::value
