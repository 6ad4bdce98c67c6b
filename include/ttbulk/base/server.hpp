#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "ttbulk/base/row.hpp"

// What a run learns of the server, and a resume must know.
namespace ttbulk::base {

struct Identity {
  std::set<std::string> replica_sets;
  std::set<std::string> instances;
  // Only where another instance may rightly answer next time: routers, and lists of URIs.
  std::set<std::string> addresses;
};

// Log sequence numbers by replica id.
using Vclock = std::map<std::uint32_t, std::int64_t>;
// By replica set; a plain instance has the empty name.
using Vclocks = std::map<std::string, Vclock>;

// How far the server changes what it is sent, as a trigger can.
enum class Rewrites : std::uint8_t { nothing, fields, keys };

// Keys taken from a sequence for `count` consecutive lines.
struct KeyBlock {
  Position first_line = 0;
  std::uint64_t count = 0;
  std::int64_t first_key = 0;
  std::int64_t step = 1;
};

}  // namespace ttbulk::base
