#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ttbulk::base {

// The ending of a message about an unknown `name`: `; did you mean "price"?` for the known name
// that it is most likely a slip for, or nothing if none is close.
[[nodiscard]] std::string suggestion(std::string_view name, const std::vector<std::string>& known);

}  // namespace ttbulk::base
