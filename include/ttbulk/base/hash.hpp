#pragma once

#include <cstdint>
#include <string_view>

namespace ttbulk::base {

// XXH3. Progress files and --part depend on it, so it never changes.
[[nodiscard]] std::uint64_t hash(std::string_view bytes, std::uint64_t seed = 0);

}  // namespace ttbulk::base
