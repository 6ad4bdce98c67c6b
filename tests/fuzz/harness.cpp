#include "fuzz/harness.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "ttbulk/base/log.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::fuzz {

std::size_t Case::number(std::size_t count) {
  if (bytes_.empty()) {
    return 0;
  }
  const auto byte = static_cast<unsigned char>(bytes_.front() - '0');
  bytes_.remove_prefix(1);
  return byte % count;
}

void require(bool holds, std::string_view invariant, std::string_view detail) {
  if (!holds) {
    fmt::print(stderr, "This does not hold: {}\n{}\n", invariant, base::printable(detail));
    std::abort();
  }
}

}  // namespace ttbulk::fuzz

int LLVMFuzzerTestOneInput(const unsigned char* data, std::size_t size) {
  ttbulk::base::set_verbosity(ttbulk::base::Verbosity::quiet);
  ttbulk::fuzz::run(ttbulk::fuzz::Case({reinterpret_cast<const char*>(data), size}));
  return 0;
}
