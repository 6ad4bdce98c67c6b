#pragma once

#include <cstdint>
#include <string_view>

#include <msgpack/pack.hpp>

#include "ttbulk/base/buffer.hpp"

namespace ttbulk::base {

using Packer = msgpack::packer<Buffer>;

inline void pack_string(Buffer& out, std::string_view text) {
  Packer(out).pack_str(static_cast<std::uint32_t>(text.size()));
  out.append(text);
}

}  // namespace ttbulk::base
