#pragma once

#include <string>
#include <vector>

namespace ttbulk::io {

// How inputs that are URLs are fetched.
struct RemoteOptions {
  // Each is "Name: value".
  std::vector<std::string> headers;
};

}  // namespace ttbulk::io
