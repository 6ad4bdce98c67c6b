#pragma once

#include <string_view>

#include "ttbulk/base/unpacker.hpp"
#include "ttbulk/value/spec.hpp"

namespace ttbulk::value {

// `any` for an extension that is not Tarantool's, and nothing for one that is damaged.
[[nodiscard]] std::optional<schema::Type> type_of_extension(const base::Token& token);

// Stores a well-formed msgpack value, other than nil, in a field. One of the field's own type stays
// as it is, though an integer gets its shortest form; any other is read by its text. What a server
// could not decode is a problem, since the box writer hands it bytes unchecked.
[[nodiscard]] Problem encode_packed(const Spec& spec, std::string_view value, base::Buffer& out);

}  // namespace ttbulk::value
