#pragma once

#include <string>

#include <nlohmann/json.hpp>

namespace ttbulk::cli {

using Json = nlohmann::ordered_json;

// In ASCII, so that nothing in a value can act on a terminal.
inline std::string json_line(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace ttbulk::cli
