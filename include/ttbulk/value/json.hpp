#pragma once

#include <string_view>

#include "ttbulk/value/spec.hpp"

namespace ttbulk::value {

// A server's Lua refuses to pass on a tuple nested deeper than 128.
inline constexpr int kMaxNesting = 100;

// Validates `json`, the source text of one value, and stores it in a field. It needs no padding.
//
// An `any` or `scalar` field, and everything nested, keeps the JSON type; numbers are stored as for
// the `number` type. A field of another type reads the value's text, so a string field takes an
// array or object as JSON. MongoDB's $oid, $numberInt, $numberLong, $numberDouble, $numberDecimal,
// $date, $binary and $uuid stand for the values they wrap.
[[nodiscard]] Problem encode_json(const Spec& spec, std::string_view json, base::Buffer& out);

// Whether `text` is a number by JSON's grammar.
[[nodiscard]] bool is_json_number(std::string_view text);

}  // namespace ttbulk::value
