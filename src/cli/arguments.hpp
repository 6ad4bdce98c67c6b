#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ttbulk/job/import.hpp"

// What the words that are not flags mean.
namespace ttbulk::cli {

// Whether the first argument names a server, where a command also takes files alone.
[[nodiscard]] bool starts_with_uri(const std::vector<std::string>& arguments);
// Where FILE:SPACE is split; npos if `word` has no colon but those of a URL.
[[nodiscard]] std::size_t space_colon(std::string_view word);
// `word`, as the name of a space. Throws base::UsageError for a URL, whose secrets a message about
// the space would show.
[[nodiscard]] std::string space_named(const std::string& word);
// From URI FILE... SPACE, URI FILE:SPACE, or URI DUMP. Throws base::UsageError.
void take_inputs_and_space(const std::vector<std::string>& arguments, job::ImportOptions& options);

}  // namespace ttbulk::cli
