#include "ttbulk/value/spec.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include "ttbulk/base/packer.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/value/cursor.hpp"
#include "ttbulk/value/number.hpp"
#include "ttbulk/value/quick.hpp"

namespace ttbulk::value {
namespace {

using schema::Type;

Problem encode_string(std::string_view text, base::Buffer& out) {
  if (!simdjson::validate_utf8(text)) {
    return "expected UTF-8 text; name the file's encoding with --encoding";
  }
  base::pack_string(out, text);
  return {};
}

Problem encode_boolean(std::string_view text, base::Buffer& out) {
  const std::optional<bool> truth = read_boolean(text);
  if (!truth) {
    return "expected true or false, t or f, yes or no, 1 or 0";
  }
  out.write(*truth ? &kTrue : &kFalse, 1);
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
  return is_numeric(spec.type) ? weigh_number(spec, base::trimmed(text)) : Evidence::none;
}

Problem encode(const Spec& spec, std::string_view text, Reading reading, base::Buffer& out) {
  if (!spec.keeps_text()) {
    text = base::trimmed(text);
  }
  switch (spec.type) {
    case Type::any:
    case Type::scalar:
    case Type::string:
      return encode_string(text, out);
    case Type::boolean:
      return encode_boolean(text, out);
    default:
      if (!is_numeric(spec.type)) {
        return "this type cannot be imported";
      }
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
