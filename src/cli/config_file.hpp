#pragma once

#include <vector>

#include "cli/command_line.hpp"

namespace ttbulk::cli {

// Gives `command` the flag --config. One file may serve all `commands`, which must outlive parsing.
void accept_config_file(CLI::App& command, const std::vector<DefinedCommand>& commands);

}  // namespace ttbulk::cli
