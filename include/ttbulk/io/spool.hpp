#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "ttbulk/io/stream.hpp"

// A pipe shows its bytes once to the whole process, so its copy belongs to the process too.
namespace ttbulk::io {

// Copies the pipe, or standard input for "-", to a nameless file in `directory`. Whoever opens
// `name` afterwards reads that copy from its start. Call it while nothing else reads input.
void spool(const std::string& name, const std::string& directory,
           const std::function<bool()>& interrupted);

[[nodiscard]] bool is_spooled(const std::string& name);
[[nodiscard]] std::unique_ptr<Stream> open_spooled(const std::string& name,
                                                   std::atomic<std::uint64_t>& bytes_read);

}  // namespace ttbulk::io
