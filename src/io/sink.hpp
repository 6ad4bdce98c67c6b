#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "ttbulk/io/remote.hpp"

namespace ttbulk::io {

// Where an Output's bytes go. Without finish(), it leaves behind as little as it can.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual void write(std::string_view bytes) = 0;
  virtual void finish() = 0;
};

[[nodiscard]] std::unique_ptr<Sink> open_file_sink(const std::string& name);
[[nodiscard]] std::unique_ptr<Sink> open_upload(const std::string& s3_url,
                                                const RemoteOptions& remote, Stopping stopping);

}  // namespace ttbulk::io
