#include "reader/types_line.hpp"

#include <fmt/core.h>

#include <sstream>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::reader {

std::string types_line(const database::Declaration& declaration) {
  std::string line(kTypesLineStart);
  for (const database::Column& column : declaration.columns) {
    line +=
        fmt::format("{}{}{}{} ", column.type.empty() ? "string" : column.type,
                    column.format.empty() ? "" : ":", column.format, column.nullable ? "?" : "");
  }
  line.back() = '\n';
  return line;
}

database::Declaration read_types_line(std::string_view line, const std::vector<std::string>& header,
                                      const std::string& file) {
  line.remove_prefix(kTypesLineStart.size());
  // A spreadsheet pads the line with delimiters.
  std::istringstream words(std::string(line.substr(0, line.find_first_of(",;"))));
  database::Declaration declaration;
  for (std::string word; words >> word;) {
    const bool nullable = word.ends_with('?');
    word.resize(word.size() - (nullable ? 1 : 0));
    const std::size_t colon = word.find(':');
    declaration.columns.push_back({.type = word.substr(0, colon),
                                   .format = colon == word.npos ? "" : word.substr(colon + 1),
                                   .nullable = nullable});
  }
  if (declaration.columns.size() != header.size()) {
    throw base::Error(fmt::format(
        "the first line of {} gives {}, but its header has {}; mend that line, or remove it", file,
        base::counted(declaration.columns.size(), "type"), base::counted(header.size(), "column")));
  }
  for (std::size_t column = 0; column < header.size(); ++column) {
    declaration.columns[column].name = header[column];
  }
  return declaration;
}

}  // namespace ttbulk::reader
