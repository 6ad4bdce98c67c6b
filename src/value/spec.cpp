#include "ttbulk/value/spec.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include "ttbulk/base/packer.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/value/cursor.hpp"
#include "ttbulk/value/date.hpp"
#include "ttbulk/value/json.hpp"
#include "ttbulk/value/number.hpp"
#include "ttbulk/value/quick.hpp"
#include "value/encoders.hpp"

namespace ttbulk::value {
namespace {

using schema::Type;

Problem encode_string(std::string_view text, base::Buffer& out) {
  if (!simdjson::validate_utf8(text)) {
    return "expected UTF-8 text; name the file's encoding with --encoding, such as windows-1252 or "
           "windows-1251";
  }
  base::pack_string(out, text);
  return {};
}

Problem encode_boolean(std::string_view text, base::Buffer& out) {
  char padded[8] = {};
  const std::optional<bool> truth = quick_boolean({padded, text.copy(padded, sizeof padded)});
  if (!truth) {
    return "expected true or false, t or f, yes or no, 1 or 0";
  }
  out.write(*truth ? &kTrue : &kFalse, 1);
  return {};
}

Problem encode_container(const Spec& spec, std::string_view text, base::Buffer& out) {
  const bool array = spec.type == Type::array;
  if (!text.starts_with(array ? '[' : '{')) {
    return array ? "expected a JSON array; for a list, name its separator in --fields, as in "
                   "tags:array:|"
                 : "expected a JSON object";
  }
  return encode_json(spec, text, out);
}

Problem encode_list(const Spec& spec, std::string_view text, base::Buffer& out) {
  const std::string_view separator = spec.list_separator;
  const std::size_t start = open_container(out);
  std::uint32_t count = 0;
  for (std::size_t from = 0; from <= text.size() && !text.empty(); ++count) {
    const std::size_t end = std::min(text.find(separator, from), text.size());
    const std::string_view item = base::trimmed(text.substr(from, end - from));
    from = end + separator.size();
    if (item.empty() && !spec.list_item->keeps_text()) {
      out.write(&kNil, 1);
    } else if (const Problem problem = encode_alone(*spec.list_item, item, out); !problem.empty()) {
      return fmt::format("item {}: {}", count + 1, problem);
    }
  }
  close_container(out, start, Type::array, count);
  return {};
}

}  // namespace

bool Spec::keeps_text() const {
  return !dates && (type == Type::string || type == Type::any || type == Type::scalar ||
                    (type == Type::varbinary && binary == Binary::raw));
}

bool server_has(schema::Version server, Type type) {
  switch (type) {
    case Type::varbinary:
      return server >= schema::Version{2, 2};
    case Type::decimal:
      return server >= schema::Version{2, 3};
    case Type::uuid:
      return server >= schema::Version{2, 4};
    case Type::datetime:
    case Type::interval:
      return server >= schema::Version{2, 10};
    default:
      return true;
  }
}

Evidence weigh(const Spec& spec, std::string_view text) {
  if (spec.dates) {
    return weigh_date(*spec.dates, base::trimmed(text));
  }
  return is_numeric(spec.type) ? weigh_number(spec, base::trimmed(text)) : Evidence::none;
}

Problem encode(const Spec& spec, std::string_view text, Reading reading, base::Buffer& out) {
  if (!spec.keeps_text()) {
    text = base::trimmed(text);
  }
  if (spec.dates) {
    Moment moment;
    const Problem problem = read_date(*spec.dates, text, reading, moment);
    return problem.empty() ? encode_moment(spec, *spec.dates, moment, out) : problem;
  }
  switch (spec.type) {
    case Type::any:
    case Type::scalar:
    case Type::string:
      return encode_string(text, out);
    case Type::boolean:
      return encode_boolean(text, out);
    case Type::varbinary:
      return encode_binary(spec.binary, text, out);
    case Type::uuid:
      return encode_uuid(text, spec.server, out);
    case Type::interval:
      return encode_interval(text, out);
    case Type::array:
    case Type::map:
      return spec.list_item ? encode_list(spec, text, out) : encode_container(spec, text, out);
    default:
      const std::vector<Notation>& notations = spec.numbers.notations;
      return encode_number(spec, spec.type, text,
                           reading == Reading::first ? notations.front() : notations.back(), out);
  }
}

Problem encode_alone(const Spec& spec, std::string_view text, base::Buffer& out) {
  const Evidence evidence = weigh(spec, text);
  if (evidence == Evidence::either) {
    return ambiguity(spec);
  }
  return encode(spec, text, evidence == Evidence::second ? Reading::second : Reading::first, out);
}

Problem ambiguity(const Spec& spec) {
  if (spec.dates) {
    return "ambiguous, as the day or the month may come first; settle it with --date-format=dmy "
           "or --date-format=mdy";
  }
  return "ambiguous, as its separator may mark decimals or thousands; settle it with "
         "--dec-sep=. or --dec-sep=,";
}

Problem disagreement(const Spec& spec, Reading column) {
  const bool first = column == Reading::first;
  if (spec.dates) {
    return fmt::format("expected the {} first, as elsewhere in this column; see --date-format",
                       first ? "day" : "month");
  }
  return fmt::format("expected a decimal {}, as elsewhere in this column; see --dec-sep",
                     first ? "point" : "comma");
}

}  // namespace ttbulk::value
