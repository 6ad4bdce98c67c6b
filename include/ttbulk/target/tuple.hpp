#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "ttbulk/base/buffer.hpp"
#include "ttbulk/base/unpacker.hpp"
#include "ttbulk/iproto/document.hpp"
#include "ttbulk/schema/space.hpp"

// Looking into the msgpack tuples that the converter made, which are well-formed.
namespace ttbulk::target {

// The extension types that Tarantool defines.
enum Extension : std::int8_t { kDecimal = 1, kUuid = 2, kDatetime = 4 };

// Finds the bytes of the first fields without decoding them. Fields that the tuple lacks are nil.
void split_fields(std::string_view tuple, std::span<std::string_view> fields);
[[nodiscard]] std::string_view field_of(std::string_view tuple, std::uint32_t number);

inline constexpr std::size_t kLongestInteger = 9;

// Appends `tuple` with `value` in place of `field`, which lies inside it.
void append_with_field(base::Buffer& out, std::string_view tuple, std::string_view field,
                       std::int64_t value);

// Valid until this thread decodes another field.
[[nodiscard]] msgpack::object decode_field(std::string_view field);

// A decimal as Lua prints it, from the data of its extension.
[[nodiscard]] std::string decimal_text(std::string_view data);

// The primary key, as a msgpack array.
[[nodiscard]] std::string primary_key(const schema::Space& space, std::string_view tuple);

// Compares what the server shows with what was sent. A trip through Lua is no difference, and
// neither is a value where ours left a null to be filled.
[[nodiscard]] bool same_tuple(const schema::Space& space, iproto::Node ours, iproto::Node theirs);
[[nodiscard]] bool same_key(const schema::Space& space, iproto::Node ours, iproto::Node theirs);
// Equal for tuples with the same_key().
[[nodiscard]] std::uint64_t loose_key_hash(const schema::Space& space, iproto::Node tuple);

}  // namespace ttbulk::target
