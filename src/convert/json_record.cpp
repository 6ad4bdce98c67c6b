#include "convert/json_record.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>

#include "ttbulk/base/buffer.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/reader/record.hpp"
#include "ttbulk/value/json.hpp"

namespace ttbulk::convert {
namespace {

namespace ondemand = simdjson::ondemand;
using simdjson::error_code;
using value::Problem;
using Item = simdjson::simdjson_result<ondemand::value>;

static_assert(base::Buffer::kPadding >= simdjson::SIMDJSON_PADDING);

// How many of an object's first keys are remembered, to be recognised in the next record.
constexpr std::size_t kRememberedKeys = 4096;

std::string_view without_trailing_space(std::string_view token) {
  while (!token.empty() && static_cast<unsigned char>(token.back()) <= ' ') {
    token.remove_suffix(1);
  }
  return token;
}

// Python writes NaN and Infinity, which do no harm where no field takes them.
error_code check_token(std::string_view token) {
  const bool sound = value::is_json_number(token) || token == "true" || token == "false" ||
                     token == "null" || token == "NaN" || token == "Infinity" ||
                     token == "-Infinity";
  return sound ? simdjson::SUCCESS : simdjson::TAPE_ERROR;
}

// A mistake in a value that no field takes may have swallowed one that a field does take.
[[gnu::noinline]] error_code check_unused(const Item& item, int depth) {
  ondemand::value value;
  SIMDJSON_TRY(Item(item).get(value));
  const std::string_view token = without_trailing_space(value.raw_json_token());
  if (token == "{" || token == "[") {
    if (depth == value::kMaxNesting) {
      return simdjson::DEPTH_ERROR;
    }
    if (token == "[") {
      for (auto element : value.get_array()) {
        SIMDJSON_TRY(check_unused(element, depth + 1));
      }
    } else {
      for (auto field : value.get_object()) {
        SIMDJSON_TRY(check_unused(field.value(), depth + 1));
      }
    }
    return simdjson::SUCCESS;
  }
  return token.starts_with('"') ? value.get_raw_json_string().error() : check_token(token);
}

Problem describe(error_code error) {
  switch (error) {
    case simdjson::MEMALLOC:
      throw std::bad_alloc();
    case simdjson::UTF8_ERROR:
      return "the record is not UTF-8; name the file's encoding with --encoding";
    case simdjson::INCORRECT_TYPE:
    case simdjson::SCALAR_DOCUMENT_AS_VALUE:
      return "expected a JSON object or array";
    case simdjson::TRAILING_CONTENT:
      return "the record is not valid JSON: something follows its end";
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
      return "the record is not valid JSON: it does not end with its closing bracket";
    case simdjson::DEPTH_ERROR:
      return fmt::format("expected JSON nested at most {} deep", value::kMaxNesting);
    case simdjson::TAPE_ERROR:
      return "the record is not valid JSON: look for a missing or stray comma, quote or bracket";
    default:
      return fmt::format("the record is not valid JSON: {}", simdjson::error_message(error));
  }
}

}  // namespace

class JsonRecord::Walker {
 public:
  Walker(const JsonPaths& paths, Datum::Kind strings)
      : paths_(paths), strings_(strings), recent_(paths.size()) {}

  Problem read_object(std::string_view json, std::vector<Datum>& columns) {
    columns_ = columns.data();
    claims_.assign(columns.size(), Claim::none);
    start_record(json);
    if (const error_code error = walk_object(json, JsonPaths::kRoot, true)) {
      return describe(error);
    }
    if (!repeated_.empty()) {
      return fmt::format("the key {} is given twice", base::quoted(repeated_));
    }
    return {};
  }

  Problem read_array(std::string_view json, std::vector<Datum>& elements) {
    start_record(json);
    const error_code error = walk_array(json, [&](std::size_t, const Item& item) {
      SIMDJSON_TRY(take(item, elements.emplace_back()));
      return elements.size() > reader::kMaxCells ? simdjson::CAPACITY : simdjson::SUCCESS;
    });
    if (error == simdjson::CAPACITY) {
      return fmt::format("the record has more than {} elements", reader::kMaxCells);
    }
    return error != simdjson::SUCCESS ? describe(error) : Problem();
  }

  std::vector<std::string> unknown_keys;

 private:
  // A key in another letter case gives way to an exact one.
  enum class Claim : std::uint8_t { none, loose, exact };

  struct Key {
    std::string name;
    // The name and its closing quote, if it needs no escapes.
    std::string spelling;
    std::optional<JsonPaths::Found> found;
  };

  void start_record(std::string_view json) {
    parsers_in_use_ = 0;
    repeated_.clear();
    has_escapes_ = json.contains('\\');
  }

  // Each nested walk has a parser of its own, which holds the strings that it unescaped.
  error_code open(std::string_view json, ondemand::document& document) {
    if (parsers_in_use_ == parsers_.size()) {
      parsers_.push_back(std::make_unique<ondemand::parser>());
    }
    return parsers_[parsers_in_use_++]
        ->iterate(json.data(), json.size(), json.size() + base::Buffer::kPadding)
        .get(document);
  }

  static error_code close(ondemand::document& document) {
    return document.current_location().error() == simdjson::OUT_OF_BOUNDS
               ? simdjson::SUCCESS
               : simdjson::TRAILING_CONTENT;
  }

  [[gnu::always_inline]] error_code take(const Item& item, Datum& datum) const {
    ondemand::value value;
    SIMDJSON_TRY(Item(item).get(value));
    std::string_view token = value.raw_json_token();
    if (token.front() == '"') {
      datum.kind = strings_;
      if (has_escapes_) {
        return value.get(datum.text);
      }
      token = without_trailing_space(token);
      datum.text = {token.data() + 1, token.size() - 2};
      return value.get_raw_json_string().error();
    }
    if (token.front() == '{') {
      ondemand::object object;
      SIMDJSON_TRY(value.get(object));
      SIMDJSON_TRY(object.raw_json().get(token));
    } else if (token.front() == '[') {
      ondemand::array array;
      SIMDJSON_TRY(value.get(array));
      SIMDJSON_TRY(array.raw_json().get(token));
    } else if (token.front() == ',' || token.front() == ':' || token.front() == ']' ||
               token.front() == '}') {
      return simdjson::TAPE_ERROR;
    }
    datum = {Datum::Kind::json, without_trailing_space(token)};
    return simdjson::SUCCESS;
  }

  template <typename Visit>
  error_code walk_array(std::string_view json, const Visit& visit) {
    ondemand::document document;
    ondemand::array array;
    SIMDJSON_TRY(open(json, document));
    SIMDJSON_TRY(document.get(array));
    std::size_t index = 0;
    for (auto item : array) {
      SIMDJSON_TRY(visit(index++, item));
    }
    return close(document);
  }

  [[gnu::flatten]] error_code walk_object(std::string_view json, std::uint32_t place, bool exact) {
    ondemand::document document;
    ondemand::object object;
    SIMDJSON_TRY(open(json, document));
    SIMDJSON_TRY(document.get(object));
    std::vector<Key>& recent = recent_[place];
    std::size_t position = 0;
    for (auto item : object) {
      ondemand::field field;
      SIMDJSON_TRY(std::move(item).get(field));
      if (position == recent.size()) {
        recent.emplace_back();
      }
      Key& key = recent[position];
      position += position < kRememberedKeys ? 1 : 0;
      if (key.spelling.empty() ||
          !std::string_view(field.key().raw(), json.end()).starts_with(key.spelling)) {
        SIMDJSON_TRY(learn_key(field, place, key));
      }
      const Item value = std::move(field).value();
      SIMDJSON_TRY(key.found ? deliver(key.found->place, exact && key.found->exact, key.name, value)
                             : check_unused(value, 0));
    }
    return close(document);
  }

  [[gnu::noinline]] error_code learn_key(ondemand::field& field, std::uint32_t place, Key& key) {
    std::string_view name;
    SIMDJSON_TRY(field.unescaped_key().get(name));
    key.name = name;
    key.spelling.clear();
    if (name.find_first_of("\"\\") == std::string_view::npos) {
      key.spelling.append(name).push_back('"');
    }
    key.found = paths_.find(place, name);
    if (!key.found && place == JsonPaths::kRoot && unknown_keys.size() < kRememberedKeys) {
      unknown_keys.push_back(key.name);
    }
    return simdjson::SUCCESS;
  }

  error_code deliver(std::uint32_t place, bool exact, std::string_view key, const Item& item) {
    Datum datum;
    SIMDJSON_TRY(take(item, datum));
    if (const std::optional<std::uint32_t> column = paths_[place].column) {
      const Claim claim = exact ? Claim::exact : Claim::loose;
      if (claims_[*column] == claim) {
        repeated_ = key;
      } else if (claims_[*column] < claim) {
        claims_[*column] = claim;
        columns_[*column] = datum;
      }
    }
    return paths_[place].inner.empty() || datum.kind != Datum::Kind::json
               ? simdjson::SUCCESS
               : descend(place, exact, datum.text);
  }

  [[gnu::noinline]] error_code descend(std::uint32_t place, bool exact, std::string_view json) {
    // More walks than places means that a key was repeated, which must not cost a parser each time.
    if (parsers_in_use_ > 2 * paths_.size()) {
      return simdjson::TAPE_ERROR;
    }
    if (json.starts_with('{')) {
      return walk_object(json, place, exact);
    }
    if (!json.starts_with('[')) {
      return check_token(json);
    }
    return walk_array(json, [&](std::size_t index, const Item& element) {
      const std::string key = std::to_string(index);
      const std::optional<JsonPaths::Found> found = paths_.find(place, key);
      return found ? deliver(found->place, exact, key, element) : check_unused(element, 0);
    });
  }

  const JsonPaths& paths_;
  Datum::Kind strings_;
  std::vector<std::unique_ptr<ondemand::parser>> parsers_;
  // For each place, the keys of the last object there. Most records repeat them in order.
  std::vector<std::vector<Key>> recent_;

  // Of the record under way.
  std::size_t parsers_in_use_ = 0;
  bool has_escapes_ = false;
  Datum* columns_ = nullptr;
  std::vector<Claim> claims_;
  std::string repeated_;
};

JsonRecord::JsonRecord(const JsonPaths& paths, Datum::Kind strings)
    : walker_(std::make_unique<Walker>(paths, strings)) {}

JsonRecord::~JsonRecord() = default;

Problem JsonRecord::read_object(std::string_view json, std::vector<Datum>& columns) {
  return walker_->read_object(json, columns);
}

Problem JsonRecord::read_array(std::string_view json, std::vector<Datum>& elements) {
  return walker_->read_array(json, elements);
}

std::vector<std::string>& JsonRecord::unknown_keys() { return walker_->unknown_keys; }

}  // namespace ttbulk::convert
