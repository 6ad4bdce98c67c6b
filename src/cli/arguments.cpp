#include "cli/arguments.hpp"

#include <filesystem>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/io/url.hpp"
#include "ttbulk/reader/input.hpp"

namespace ttbulk::cli {
namespace {

// `URI *.csv --create` would otherwise load all files but the last into a space named after it.
void refuse_file_as_space(const job::ImportOptions& options) {
  const std::filesystem::path space = options.target.space;
  std::error_code unknown;
  if (space.has_extension() && std::filesystem::is_regular_file(space, unknown)) {
    throw base::UsageError("the last argument must be the space, but " +
                           base::quoted(options.target.space) +
                           " is a file; if a space has that name too, write URI FILE:SPACE");
  }
}

}  // namespace

bool starts_with_uri(const std::vector<std::string>& arguments) {
  if (arguments.size() < 2 || arguments.front() == "-" || io::is_url(arguments.front())) {
    return false;
  }
  const std::string& word = arguments.front();
  std::error_code unknown;
  const std::filesystem::file_status status = std::filesystem::status(word, unknown);
  return std::filesystem::exists(status) ? std::filesystem::is_socket(status)
                                         : word.contains(':') || word.ends_with(".sock") ||
                                               word.find_first_not_of("0123456789") == word.npos;
}

std::size_t space_colon(std::string_view word) {
  const auto colon = word.rfind(':');
  const bool of_url = io::is_url(word) && (colon < word.find('/', word.find("://") + 3) ||
                                           word.find_first_of("/@?&=", colon) != std::string::npos);
  return of_url ? std::string::npos : colon;
}

std::string space_named(const std::string& word) {
  if (word.contains("://")) {
    throw base::UsageError("a URL stands where the name of a space was expected");
  }
  return word;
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
    options.target.space = space_named(arguments.back());
    refuse_file_as_space(options);
  }
  if (options.target.space.empty()) {
    throw base::UsageError("expected URI FILE SPACE, or URI FILE:SPACE, or URI DUMP");
  }
}

}  // namespace ttbulk::cli
