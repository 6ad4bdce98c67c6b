#pragma once

#include <functional>
#include <string>
#include <vector>

namespace ttbulk::io {

// An archive's checksum comes after its rows. This unpacks each of `names` that is a compressed,
// local, regular file to nowhere, and throws what its reader would, or base::Interrupted.
void check_archives(const std::vector<std::string>& names, const std::function<bool()>& stopping);

}  // namespace ttbulk::io
