// Stands in for libFuzzer's main: runs the target once on each file of the last argument, a folder.

#include <fcntl.h>
#include <fmt/format.h>

#include <filesystem>
#include <span>

#include "fuzz/harness.hpp"
#include "ttbulk/base/file.hpp"

int main(int argc, char** argv) {
  const char* folder = std::span(argv, static_cast<std::size_t>(argc)).back();
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    fmt::print(stderr, "{}\n", entry.path().string());
    const std::string bytes = ttbulk::base::File(entry.path(), O_RDONLY).read_all();
    LLVMFuzzerTestOneInput(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  }
}
