#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

namespace ttbulk::io {

class Catalog;
[[nodiscard]] std::shared_ptr<Catalog> new_catalog();

// How long a remote server is waited for.
struct Patience {
  std::chrono::duration<double> connect{10};
  // For the next byte.
  std::chrono::duration<double> silence{30};
  // Failures in a row, with a wait after each that doubles.
  unsigned retries = 17;
  std::chrono::duration<double> first_wait{0.1};
  std::chrono::duration<double> longest_wait{5};
};

// How inputs that are URLs are fetched.
struct RemoteOptions {
  // Each is "Name: value".
  std::vector<std::string> headers;
  Patience patience;
  // Copies of the options share it, so every pass of a run reads the same objects.
  std::shared_ptr<Catalog> catalog = new_catalog();
};

}  // namespace ttbulk::io
