#include "cli/table_list.hpp"

#include <fmt/core.h>

#include "ttbulk/base/text.hpp"

namespace ttbulk::cli {

void TableList::add(const std::string& space, const Json& facts) {
  tables_.emplace_back(Json{{"space", space}}).update(facts);
}

Json TableList::added_to(Json summary) const {
  if (!tables_.empty()) {
    summary["tables"] = tables_;
  }
  return summary;
}

std::string TableList::text(std::initializer_list<const char*> keys) const {
  if (tables_.empty()) {
    return "";
  }
  std::string text = "\n";
  for (const char* key : keys) {
    text += fmt::format("{:>11} ", key);
  }
  // The name comes last, as its width varies.
  text += " space\n";
  for (const Json& table : tables_) {
    for (const char* key : keys) {
      const Json value = table.value(key, Json("-"));
      text += fmt::format("{:>11} ", value.is_string() ? value.get<std::string>() : value.dump());
    }
    text += " " + base::printable(table["space"].get<std::string>()) + "\n";
  }
  return text;
}

}  // namespace ttbulk::cli
