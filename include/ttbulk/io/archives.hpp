#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ttbulk/io/remote.hpp"

namespace ttbulk::io {

[[nodiscard]] bool has_archive_suffix(const std::filesystem::path& path);

// An archive's checksum comes after its rows. This unpacks to nowhere each of `names` that is a
// compressed regular file or, given `remote`, a URL with an archive's suffix. It throws what the
// archive's reader would, or base::Interrupted.
void check_archives(const std::vector<std::string>& names, const Stopping& stopping,
                    const RemoteOptions* remote = nullptr);

}  // namespace ttbulk::io
