#include "ttbulk/value/json.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <utility>

#include "ttbulk/base/text.hpp"
#include "ttbulk/value/cursor.hpp"
#include "ttbulk/value/date.hpp"
#include "ttbulk/value/number.hpp"
#include "value/encoders.hpp"
#include "value/scanner.hpp"

namespace ttbulk::value {
namespace {

using schema::Type;
namespace ondemand = simdjson::ondemand;

// A value that is no container, with the type that it has of its own.
struct Leaf {
  Type type;
  std::string_view text;
  // A datetime as milliseconds, or a UUID as base64.
  bool raw = false;
};

constexpr auto kWrappers = std::to_array<std::pair<std::string_view, Type>>({
    {"$oid", Type::string},
    {"$numberInt", Type::integer},
    {"$numberLong", Type::integer},
    {"$numberDouble", Type::double_float},
    {"$numberDecimal", Type::decimal},
    {"$date", Type::datetime},
    {"$binary", Type::varbinary},
    {"$uuid", Type::uuid},
});

Problem invalid(simdjson::error_code error) {
  return fmt::format("expected valid JSON ({})", simdjson::error_message(error));
}

Problem put_date(const Spec& spec, const Leaf& leaf, base::Buffer& out) {
  DateStyle given = spec.json_dates ? *spec.json_dates : DateStyle();
  given.input = {.kind = leaf.raw ? DateForm::Kind::unix_time : DateForm::Kind::iso, .unit = 6};
  Moment moment;
  if (Problem problem = read_date(given, leaf.text, Reading::first, moment); !problem.empty()) {
    return problem;
  }
  if (spec.dates || spec.type == Type::string) {
    return encode_moment(spec, spec.dates ? *spec.dates : given, moment, out);
  }
  if (!is_open(spec.type)) {
    return "it is a date; to store it as a number, choose its form in --fields, as in at:date:>ms";
  }
  static const Spec as_datetime{.type = Type::datetime};
  return encode_moment(server_has(spec.server, Type::datetime) ? as_datetime : spec, given, moment,
                       out);
}

Problem put_leaf(const Spec& spec, const Leaf& leaf, base::Buffer& out) {
  const bool stays_decimal = spec.type == Type::number && leaf.type == Type::decimal &&
                             server_has(spec.server, leaf.type) && is_json_number(leaf.text);
  const Type type = is_open(spec.type) || stays_decimal ? leaf.type : spec.type;
  if (leaf.type == Type::datetime) {
    return put_date(spec, leaf, out);
  }
  if (is_numeric(leaf.type) && is_numeric(type) && !spec.dates) {
    return encode_number(spec, type, leaf.text, plain_notation(), out);
  }
  if (leaf.type == Type::uuid && type == Type::uuid && server_has(spec.server, type)) {
    return (leaf.raw ? encode_uuid_base64 : encode_uuid)(leaf.text, spec.server, out);
  }
  if (type == Type::varbinary && (leaf.type == type || leaf.raw)) {
    return encode_binary(Spec::Binary::base64, leaf.text, out);
  }
  // Text in these fields is JSON again, and the parser is in use.
  if (type == Type::array || type == Type::map) {
    return type == Type::array ? "expected a JSON array" : "expected a JSON object";
  }
  if (leaf.type == Type::boolean && type == Type::boolean) {
    out.write(leaf.text == "true" ? &kTrue : &kFalse, 1);
    return {};
  }
  if (leaf.type == Type::string && type == Type::string && !spec.dates) {
    base::pack_string(out, leaf.text);
    return {};
  }
  return encode_alone(spec, leaf.text, out);
}

// A number, true, false or null; a problem for anything else.
Problem put_token(const Spec& spec, std::string_view token, base::Buffer& out) {
  token = token.substr(0, token.find_last_not_of(" \t\r\n") + 1);
  if (token == "null") {
    out.write(&kNil, 1);
    return {};
  }
  if (token == "true" || token == "false") {
    return put_leaf(spec, {Type::boolean, token}, out);
  }
  if (!is_json_number(token)) {
    return fmt::format("expected valid JSON, not {}", base::quoted(token));
  }
  return put_leaf(spec, {Type::number, token}, out);
}

// The payload of $binary: {"base64": ..., "subType": ...}, or of $date: {"$numberLong": ...}.
bool read_inner_object(ondemand::value value, Leaf& leaf) {
  ondemand::object object;
  if (value.get(object) != simdjson::SUCCESS) {
    return false;
  }
  const bool date = leaf.type == Type::datetime;
  bool found = false;
  for (auto field : object) {
    std::string_view key;
    std::string_view text;
    if (field.unescaped_key().get(key) != simdjson::SUCCESS ||
        field.value().get(text) != simdjson::SUCCESS) {
      return false;
    }
    if (key == (date ? "$numberLong" : "base64")) {
      leaf.text = text;
      found = true;
    } else if (date || key != "subType") {
      return false;
    } else if (text == "04" || text == "4") {
      leaf.type = Type::uuid;
    }
  }
  leaf.raw = leaf.type != Type::varbinary;
  return found;
}

bool read_wrapped(ondemand::value value, Leaf& leaf) {
  auto kind = ondemand::json_type::null;
  if (value.type().get(kind) != simdjson::SUCCESS) {
    return false;
  }
  if (kind == ondemand::json_type::number && leaf.type == Type::datetime) {
    leaf.text = value.raw_json_token();
    leaf.text = leaf.text.substr(0, leaf.text.find_first_of(" \t\r\n"));
    leaf.raw = true;
    return true;
  }
  if (kind == ondemand::json_type::object) {
    return (leaf.type == Type::datetime || leaf.type == Type::varbinary) &&
           read_inner_object(value, leaf);
  }
  return value.get(leaf.text) == simdjson::SUCCESS;
}

// One for each thread, reused from value to value.
class Encoder {
 public:
  Problem run(const Spec& spec, std::string_view json, base::Buffer& out) {
    out_ = &out;
    nested_.server = spec.server;
    nested_.literal_json = spec.literal_json;
    nested_.json_dates = spec.json_dates;
    keys_.clear();
    // The brackets make a lone string a value like any other, and the copy gives the padding.
    static_assert(base::Buffer::kPadding >= simdjson::SIMDJSON_PADDING);
    text_.clear();
    text_.append("[");
    text_.append(json);
    text_.append("]");
    ondemand::document document;
    ondemand::array outer;
    auto error = parser_.iterate(text_.data(), text_.size(), text_.size() + base::Buffer::kPadding)
                     .get(document);
    if (error == simdjson::SUCCESS) {
      error = document.get(outer);
    }
    if (error != simdjson::SUCCESS) {
      return invalid(error);
    }
    const std::size_t start = out.size();
    int values = 0;
    for (auto item : outer) {
      if (Problem problem = put(spec, item, 0); !problem.empty()) {
        return problem;
      }
      ++values;
    }
    if (values != 1 || document.current_location().error() != simdjson::OUT_OF_BOUNDS) {
      return "expected one JSON value, and nothing after it";
    }
    if (!container_ || spec.type == Type::any || spec.type == container_) {
      return {};
    }
    if (spec.type != Type::string || spec.dates) {
      return fmt::format("it is a JSON {}", container_ == Type::map ? "object" : "array");
    }
    out.truncate(start);
    base::pack_string(out, json);
    return {};
  }

 private:
  Problem put(const Spec& spec, simdjson::simdjson_result<ondemand::value> item, int depth) {
    ondemand::value value = std::as_const(item).value_unsafe();
    auto kind = ondemand::json_type::null;
    auto error = item.error() == simdjson::SUCCESS ? value.type().get(kind) : item.error();
    if (error != simdjson::SUCCESS) {
      return invalid(error);
    }
    container_.reset();
    if (kind == ondemand::json_type::array || kind == ondemand::json_type::object) {
      if (depth == kMaxNesting) {
        return fmt::format("expected JSON nested at most {} deep", kMaxNesting);
      }
      return kind == ondemand::json_type::array ? put_array(value, depth + 1)
                                                : put_object(spec, value, depth + 1);
    }
    if (kind != ondemand::json_type::string) {
      return put_token(spec, value.raw_json_token(), *out_);
    }
    std::string_view text;
    error = value.get(text);
    return error != simdjson::SUCCESS ? invalid(error)
                                      : put_leaf(spec, {Type::string, text}, *out_);
  }

  Problem put_array(ondemand::value value, int depth) {
    ondemand::array array;
    if (const auto error = value.get(array); error != simdjson::SUCCESS) {
      return invalid(error);
    }
    const std::size_t start = open_container(*out_);
    std::uint32_t count = 0;
    for (auto item : array) {
      if (Problem problem = put(nested_, item, depth); !problem.empty()) {
        return problem;
      }
      ++count;
    }
    container_ = Type::array;
    close_container(*out_, start, Type::array, count);
    return {};
  }

  Problem put_object(const Spec& spec, ondemand::value value, int depth) {
    ondemand::object object;
    if (const auto error = value.get(object); error != simdjson::SUCCESS) {
      return invalid(error);
    }
    const std::size_t start = open_container(*out_);
    const std::size_t first_key = keys_.size();
    std::optional<Leaf> wrapped;
    for (auto field : object) {
      std::string_view key;
      if (const auto error = field.unescaped_key().get(key); error != simdjson::SUCCESS) {
        return invalid(error);
      }
      if (Problem problem =
              wrapped || (key.starts_with('$') && !spec.literal_json && keys_.size() == first_key)
                  ? unwrap(key, field.value().value_unsafe(), wrapped)
                  : Problem();
          !problem.empty()) {
        return problem;
      }
      if (!wrapped) {
        keys_.push_back(key);
        base::pack_string(*out_, key);
        if (Problem problem = put(nested_, field.value(), depth); !problem.empty()) {
          return problem;
        }
      }
    }
    if (wrapped) {
      out_->truncate(start);
      return put_leaf(spec, *wrapped, *out_);
    }
    container_ = Type::map;
    close_container(*out_, start, Type::map, static_cast<std::uint32_t>(keys_.size() - first_key));
    return forget_keys(first_key);
  }

  // Sets `leaf` if `key` opens one of MongoDB's wrappers.
  static Problem unwrap(std::string_view key, ondemand::value value, std::optional<Leaf>& leaf) {
    if (leaf) {
      // Older exports give a binary's subtype beside it.
      std::string_view subtype;
      const bool fits = leaf->type == Type::varbinary && key == "$type" &&
                        value.get(subtype) == simdjson::SUCCESS;
      if (fits && subtype == "04") {
        *leaf = {Type::uuid, leaf->text, true};
      }
      return fits ? Problem()
                  : fmt::format("expected no key {} beside an Extended JSON value",
                                base::quoted(key));
    }
    const auto* wrapper =
        std::ranges::find_if(kWrappers, [&](const auto& entry) { return entry.first == key; });
    if (wrapper != kWrappers.end() && !read_wrapped(value, leaf.emplace(Leaf{wrapper->second}))) {
      return fmt::format("expected {} as MongoDB's Extended JSON writes it", key);
    }
    return {};
  }

  // The server would keep only one of two equal keys.
  Problem forget_keys(std::size_t first) {
    const auto begin = keys_.begin() + static_cast<std::ptrdiff_t>(first);
    std::sort(begin, keys_.end());
    if (const auto twice = std::adjacent_find(begin, keys_.end()); twice != keys_.end()) {
      return fmt::format("expected each key once, but {} is repeated", base::quoted(*twice));
    }
    keys_.resize(first);
    return {};
  }

  ondemand::parser parser_;
  base::Buffer text_;
  base::Buffer* out_ = nullptr;
  Spec nested_;
  // Of the objects that are open.
  std::vector<std::string_view> keys_;
  // What the last value was, if it was an array or a map.
  std::optional<Type> container_;
};

}  // namespace

std::size_t open_container(base::Buffer& out) {
  out.write(&kNil, 1);
  return out.size() - 1;
}

void close_container(base::Buffer& out, std::size_t start, Type type, std::uint32_t count) {
  char header[5];
  Cursor cursor{header};
  msgpack::packer<Cursor> packer(cursor);
  type == Type::map ? packer.pack_map(count) : packer.pack_array(count);
  const auto size = static_cast<std::size_t>(cursor.at - header);
  if (size > 1) {
    out.room(size - 1);
    std::memmove(out.data() + start + size, out.data() + start + 1, out.size() - start - 1);
    out.advance(size - 1);
  }
  std::memcpy(out.data() + start, header, size);
}

bool is_json_number(std::string_view text) {
  Scanner in(text);
  in.take('-');
  const std::string_view whole = in.digits();
  if (whole.empty() || (whole.size() > 1 && whole.front() == '0') ||
      (in.take('.') && in.digits().empty())) {
    return false;
  }
  if (in.take('e') || in.take('E')) {
    if (!in.take('+')) {
      in.take('-');
    }
    return !in.digits().empty() && in.done();
  }
  return in.done();
}

Problem encode_json(const Spec& spec, std::string_view json, base::Buffer& out) {
  if (json.find_first_of("[{\" \t\r\n") != 0) {
    return put_token(spec, json, out);
  }
  thread_local Encoder encoder;
  return encoder.run(spec, json, out);
}

}  // namespace ttbulk::value
