#pragma once

#include <chrono>
#include <cstddef>

namespace ttbulk::io {

// Bytes from somewhere, read once from start to end by one thread at a time.
class Stream {
 public:
  virtual ~Stream() = default;

  // Waits for at least one byte; returns 0 at the end. Throws base::Error.
  [[nodiscard]] virtual std::size_t read(char* into, std::size_t count) = 0;

  // False if read() would have to wait for another process for longer than `patience`. Never false
  // for a regular file, so how one is read does not depend on timing.
  [[nodiscard]] virtual bool ready(std::chrono::milliseconds patience) = 0;
};

}  // namespace ttbulk::io
