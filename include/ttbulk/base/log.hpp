#pragma once

#include <string_view>

// Messages for the user, on stderr. Any thread may call these; control characters are escaped.
namespace ttbulk::base {

enum class Verbosity { quiet, normal, verbose };

void set_verbosity(Verbosity verbosity);

// Shown only with --verbose.
void detail(std::string_view message);
// Something that was assumed or decided. Hidden by --quiet.
void notice(std::string_view message);
// Why the run failed. Always shown.
void alert(std::string_view message);

// Replaces the line that stays below the messages on a terminal. An empty line removes it.
void show_status(std::string_view line);

}  // namespace ttbulk::base
