#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ttbulk/io/options.hpp"

namespace ttbulk::io {

// Asked during a wait, from any thread. Once it says yes, the wait ends with base::Interrupted.
using Stopping = std::function<bool()>;

struct Objects {
  // In the order of their bytes.
  std::vector<std::string> urls;
  // What they all start with if a folder was named; otherwise empty.
  std::string folder;
};

// What an HTTP or S3 URL stands for: itself, or the S3 objects in its folder or matching its glob.
// Throws base::Error if there are none.
[[nodiscard]] Objects list_objects(const std::string& url, const RemoteOptions& remote,
                                   const Stopping& stopping);

}  // namespace ttbulk::io
