#pragma once

#include <string>
#include <string_view>

#include "ttbulk/value/spec.hpp"

// Stored values as text: the reverse of encode() and encode_json(). `value` is well-formed msgpack,
// and `type` that of its field.
namespace ttbulk::value {

// As a cell of a table. Arrays and maps are JSON, and null is nothing.
void print_text(schema::Type type, std::string_view value, base::Buffer& out);
// What JSON lacks is a string if the field's type says what it is, and otherwise Extended JSON.
void print_json(schema::Type type, std::string_view value, base::Buffer& out);
// As PostgreSQL writes bytea.
void print_hex(std::string_view bytes, base::Buffer& out);

// Whether an import into such a field makes `value` of what was printed for it.
[[nodiscard]] bool text_reads_back(const Spec& spec, std::string_view value, std::string_view text);
[[nodiscard]] bool json_reads_back(const Spec& spec, std::string_view value, std::string_view json);

// How an import with no flags reads such a field.
[[nodiscard]] Spec default_spec(const schema::Field& field, schema::Version server);

// For a message: JSON, printable, and cut if it is long.
[[nodiscard]] std::string shown(schema::Type type, std::string_view value);

}  // namespace ttbulk::value
