#include <cstdlib>
#include <string>

#include "fuzz/harness.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/unpacker.hpp"
#include "ttbulk/value/canonical.hpp"
#include "ttbulk/value/date.hpp"
#include "ttbulk/value/json.hpp"
#include "ttbulk/value/packed.hpp"
#include "ttbulk/value/print.hpp"
#include "ttbulk/value/quick.hpp"

namespace ttbulk::fuzz {
namespace {

using schema::Type;
using Encoder = value::Problem (*)(const value::Spec&, std::string_view, base::Buffer&);

bool is_one_value(std::string_view bytes) {
  return !base::take_value(bytes).empty() && bytes.empty();
}

bool gives(Encoder encode, const value::Spec& spec, std::string_view text,
           std::string_view expected) {
  base::Buffer out;
  return encode(spec, text, out).empty() && value::same_value(out.view(), expected);
}

// What is stored in a field comes through an export and an import, or the export knows better.
void check_stored(const value::Spec& spec, std::string_view stored, bool from_text) {
  require(is_one_value(stored), "a stored value is one msgpack value", stored);
  if (stored == base::kPackedNil) {
    return;
  }
  require(gives(value::encode_packed, spec, stored, stored), "msgpack reads back", stored);

  base::Buffer text;
  value::print_text(spec.type, stored, text);
  const bool text_gives = gives(value::encode_alone, spec, text.view(), stored);
  require(text_gives || !value::text_reads_back(spec, stored, text.view()),
          "text said to read back does", text.view());

  base::Buffer json;
  value::print_json(spec.type, stored, json);
  const bool json_gives = gives(value::encode_json, spec, json.view(), stored);
  require(json_gives || !value::json_reads_back(spec, stored, json.view()),
          "JSON said to read back does", json.view());

  require(!from_text || text_gives, "what came from text reads back as text", text.view());
  require(!from_text || json_gives, "what came from text reads back as JSON", json.view());
}

void check_quick_readers(std::string_view text) {
  const std::string padded = std::string(text) + std::string(8, '7');
  const std::string_view view(padded.data(), text.size());
  if (double real = 0; !text.empty() && value::quick_double(view, real)) {
    require(real == std::strtod(std::string(text).c_str(), nullptr), "a double is the nearest");
  }
  if (std::uint64_t whole = 0; value::quick_digits(view, whole)) {
    require(text.find_first_not_of("0123456789") == text.npos &&
                whole == std::stoull(std::string(text)),
            "digits are their number");
  }
}

}  // namespace

// After the choices come the column's format, a line break, and the value.
void run(Case input) {
  const auto encode =
      input.one_of<Encoder>({value::encode_alone, value::encode_json, value::encode_packed});
  const schema::Field field{
      .type = static_cast<Type>(input.number(static_cast<std::size_t>(Type::decimal256) + 1)),
      .scale = input.one_of({0, 2, -3, 30})};
  const auto server = input.one_of<schema::Version>({{3, 3}, {2, 6}, {3, 5}});
  const auto declared = input.one_of<std::optional<Type>>({{}, Type::datetime});
  const std::size_t format_end = input.rest().find('\n');
  if (format_end == std::string_view::npos) {
    return;
  }
  const std::string_view format = input.rest().substr(0, format_end);
  const std::string_view text = input.rest().substr(format_end + 1);
  check_quick_readers(text);

  // A zone with a slash or a dot could name any file.
  if (!value::server_has(server, field.type) ||
      format.find_first_of("/.", format.find('@')) != format.npos ||
      (encode == value::encode_packed && (!is_one_value(text) || text == base::kPackedNil))) {
    return;
  }
  value::Spec spec{.type = field.type,
                   .scale = field.scale,
                   .server = server,
                   .numbers = value::NumberStyle::from({}, {})};
  try {
    value::declare(spec, declared, format, {});
  } catch (const base::UsageError&) {
    return;
  }
  base::Buffer stored;
  if (encode(spec, text, stored).empty()) {
    check_stored(value::default_spec(field, server), stored.view(),
                 encode == value::encode_alone && format.empty() && !declared);
  }
}

}  // namespace ttbulk::fuzz
