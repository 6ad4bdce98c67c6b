#include "cli/arguments.hpp"

#include <filesystem>

#include "ttbulk/base/error.hpp"
#include "ttbulk/io/url.hpp"
#include "ttbulk/reader/input.hpp"

namespace ttbulk::cli {

bool starts_with_uri(const std::vector<std::string>& arguments) {
  if (arguments.size() < 2 || arguments.front() == "-" || io::is_url(arguments.front())) {
    return false;
  }
  const std::string& word = arguments.front();
  std::error_code unknown;
  const std::filesystem::file_status status = std::filesystem::status(word, unknown);
  return std::filesystem::exists(status) ? std::filesystem::is_socket(status)
                                         : word.find(':') != word.npos || word.ends_with(".sock") ||
                                               word.find_first_not_of("0123456789") == word.npos;
}

std::size_t space_colon(std::string_view word) {
  const auto colon = word.rfind(':');
  const bool of_url = io::is_url(word) && (colon < word.find('/', word.find("://") + 3) ||
                                           word.find_first_of("/@?&=", colon) != std::string::npos);
  return of_url ? std::string::npos : colon;
}

void take_inputs_and_space(const std::vector<std::string>& arguments, job::ImportOptions& options) {
  if (arguments.size() == 2 && reader::is_dump(arguments[1])) {
    options.inputs = {arguments[1]};
    return;
  }
  const auto colon = arguments.size() == 2 ? space_colon(arguments[1]) : std::string::npos;
  if (colon != std::string::npos) {
    options.inputs = {colon == 0 ? "-" : arguments[1].substr(0, colon)};
    options.target.space = arguments[1].substr(colon + 1);
  } else if (arguments.size() >= 3) {
    options.inputs.assign(arguments.begin() + 1, arguments.end() - 1);
    options.target.space = arguments.back();
  }
  if (options.target.space.empty()) {
    throw base::UsageError("expected URI FILE SPACE, or URI FILE:SPACE, or URI DUMP");
  }
}

}  // namespace ttbulk::cli
