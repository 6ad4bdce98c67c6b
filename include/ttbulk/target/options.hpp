#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "ttbulk/iproto/address.hpp"

namespace ttbulk::target {

struct Options {
  std::vector<iproto::Address> addresses;
  std::string space;
  // "auto", "box", "crud" or "direct".
  std::string route = "auto";
  std::chrono::duration<double> connect_timeout{10};
  std::chrono::duration<double> timeout{30};
  bool replace = false;
  bool rollback_on_error = false;
  std::vector<std::string> sharding_key;
  std::string sharding_function;
  // Nothing will be written, so a read-only instance will do.
  bool dry_run = false;
};

}  // namespace ttbulk::target
