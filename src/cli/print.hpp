#pragma once

#include <unistd.h>

#include <string_view>

#include "ttbulk/base/file.hpp"
#include "ttbulk/base/log.hpp"

namespace ttbulk::cli {

// For output that is the command's result, so that a failure to write it is an error.
inline void print(std::string_view text) {
  base::show_status("");
  base::File(::dup(STDOUT_FILENO), "standard output").write(text);
}

}  // namespace ttbulk::cli
