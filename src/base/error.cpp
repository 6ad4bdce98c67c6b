#include "ttbulk/base/error.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>

namespace ttbulk::base {

void throw_errno(std::string_view action, std::string_view subject) {
  const std::string cause = std::generic_category().message(errno);
  throw Error(fmt::format("cannot {} {}: {}", action, subject, cause));
}

}  // namespace ttbulk::base
