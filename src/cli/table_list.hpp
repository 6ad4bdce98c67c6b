#pragma once

#include <string>
#include <vector>

#include "cli/json.hpp"

namespace ttbulk::cli {

// What a job of several tables says of each. A job of one has no list.
class TableList {
 public:
  void add(const std::string& space, const Json& facts);

  // `summary`, with the list under "tables".
  [[nodiscard]] Json added_to(Json summary) const;
  // A line for each table, with the facts that `keys` name.
  [[nodiscard]] std::string text(std::initializer_list<const char*> keys) const;

 private:
  std::vector<Json> tables_;
};

}  // namespace ttbulk::cli
