#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "ttbulk/base/file.hpp"

namespace ttbulk::bench {

// Sends a file of IPROTO requests as guest, several at a time, and waits for all the replies.
void replay(const std::string& path, std::uint16_t port);

// Reads a CSV file of the standard shape with fast-cpp-csv-parser. Returns the number of rows.
[[nodiscard]] long parse_with_fccp(const std::string& path);

// Passes bytes between `client` and a loopback port, adding `round_trip` to each exchange.
void relay_with_delay(base::File& client, std::uint16_t port, std::chrono::milliseconds round_trip);

}  // namespace ttbulk::bench
