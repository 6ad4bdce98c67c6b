#include "ttbulk/reader/names.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "ttbulk/base/text.hpp"

namespace ttbulk::reader {
namespace {

// The length of the control, line separator or replacement character that starts `text`, or 0.
std::size_t refused_length(std::string_view text) {
  if (static_cast<unsigned char>(text.front()) < ' ' || text.front() == '\x7f') {
    return 1;
  }
  if (text.substr(0, 2) >= "\xc2\x80" && text.substr(0, 2) <= "\xc2\x9f") {
    return 2;
  }
  const std::string_view three = text.substr(0, 3);
  return three == "\u2028" || three == "\u2029" || three == "\ufffd" ? 3 : 0;
}

}  // namespace

std::string tidy_name(std::string_view name) {
  std::string tidy;
  while (!name.empty()) {
    const std::size_t refused = refused_length(name);
    if (refused == 0 || !tidy.ends_with(' ')) {
      tidy += refused == 0 ? name.front() : ' ';
    }
    name.remove_prefix(refused == 0 ? 1 : refused);
  }
  return std::string(base::trimmed(tidy));
}

std::vector<std::string> field_names(std::span<const std::string> columns, bool sharded) {
  std::vector<std::string> names;
  for (const std::string& column : columns) {
    names.push_back(tidy_name(column));
  }
  // A made-up name never takes one that the header has further on.
  std::set<std::string> taken(names.begin(), names.end());
  std::set<std::string> kept;
  std::map<std::string, std::size_t> last_suffix;
  for (std::size_t column = 0; column < names.size(); ++column) {
    std::string& name = names[column];
    if (name.empty()) {
      name = fmt::format("column_{}", column + 1);
    } else if (sharded && base::equal_ignoring_case(name, kBucketName)) {
      name.insert(0, "source_");
    } else if (kept.insert(name).second) {
      continue;
    }
    for (const std::string stem = name; !taken.insert(name).second;) {
      name = fmt::format("{}_{}", stem, ++last_suffix[stem] + 1);
    }
  }
  return names;
}

}  // namespace ttbulk::reader
