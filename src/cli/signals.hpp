#pragma once

#include <atomic>

namespace ttbulk::cli {

// The first SIGINT or SIGTERM sets the returned flag; a second one exits at once. A closed pipe or
// a file size limit becomes an error of the write that meets it.
const std::atomic<bool>& catch_signals();

// 128 plus the number of the signal that was caught.
[[nodiscard]] int signal_exit_code();

}  // namespace ttbulk::cli
