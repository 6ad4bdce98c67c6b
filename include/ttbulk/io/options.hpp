#pragma once

#include <memory>
#include <string>
#include <vector>

namespace ttbulk::io {

class Catalog;
[[nodiscard]] std::shared_ptr<Catalog> new_catalog();

// How inputs that are URLs are fetched.
struct RemoteOptions {
  // Each is "Name: value".
  std::vector<std::string> headers;
  // Copies of the options share it, so every pass of a run reads the same objects.
  std::shared_ptr<Catalog> catalog = new_catalog();
};

}  // namespace ttbulk::io
