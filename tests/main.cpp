#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>

#define CATCH_CONFIG_RUNNER
#include "catch.hpp"

namespace {

// A test may expect its child to fail, or kill it, and so overlook what a sanitizer found there.
// The children therefore report to files, and any such file fails the suite.
class SanitizerReports {
 public:
  SanitizerReports() {
    for (const char* name : {"ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"}) {
      const char* given = std::getenv(name);
      // A second signal ends ttbulk at once, with its threads unjoined.
      const std::string options =
          std::string(given == nullptr ? "" : given) +
          ":print_stacktrace=1:report_thread_leaks=0:exitcode=66:log_path='" + prefix_ + "'";
      ::setenv(name, options.c_str(), 1);
    }
  }

  // Prints and removes them. Returns whether there were any.
  [[nodiscard]] bool print() const {
    bool found = false;
    for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
      if (entry.path().string().starts_with(prefix_ + ".")) {
        std::cerr << "A sanitizer reported in a child process:\n"
                  << std::ifstream(entry.path()).rdbuf() << '\n';
        std::filesystem::remove(entry.path());
        found = true;
      }
    }
    return found;
  }

 private:
  std::filesystem::path folder_ = std::filesystem::absolute(std::filesystem::temp_directory_path());
  std::string prefix_ = folder_ / ("ttbulk-sanitizer-" + std::to_string(::getpid()));
};

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): an abort fails the suite.
  const SanitizerReports reports;
  const int status = Catch::Session().run(argc, argv);
  return reports.print() ? EXIT_FAILURE : status;
}
