#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ttbulk/value/spec.hpp"

namespace ttbulk::value {

[[nodiscard]] Problem encode_binary(Spec::Binary encoding, std::string_view text,
                                    base::Buffer& out);
[[nodiscard]] Problem encode_uuid(std::string_view text, schema::Version server, base::Buffer& out);
[[nodiscard]] Problem encode_uuid_base64(std::string_view text, schema::Version server,
                                         base::Buffer& out);
[[nodiscard]] Problem encode_interval(std::string_view text, base::Buffer& out);

// An array or map whose size is known only once its items are written.
[[nodiscard]] std::size_t open_container(base::Buffer& out);
void close_container(base::Buffer& out, std::size_t start, schema::Type type, std::uint32_t count);

}  // namespace ttbulk::value
