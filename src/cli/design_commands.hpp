#pragma once

#include <memory>
#include <vector>

#include "cli/scan_commands.hpp"

namespace ttbulk::cli {

// Whether the first argument names a server, where a command also takes files alone.
[[nodiscard]] bool starts_with_uri(const std::vector<std::string>& arguments);

// Appends schema and preview.
void add_design_commands(CommandLine& line, std::vector<std::unique_ptr<ScanCommand>>& commands);

}  // namespace ttbulk::cli
