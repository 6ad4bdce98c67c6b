#include "database/csv.hpp"

#include <algorithm>

namespace ttbulk::database {

void append_cell(base::Buffer& out, std::string_view value) {
  const auto is_special = [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; };
  // Quotes keep outer spaces, should the error file be read with --trim.
  if (!value.empty() && value.front() != ' ' && value.back() != ' ' &&
      std::ranges::none_of(value, is_special)) {
    out.append(value);
    return;
  }
  out.append("\"");
  for (std::size_t quote = 0; (quote = value.find('"')) != std::string_view::npos;) {
    out.append(value.substr(0, quote + 1));
    out.append("\"");
    value.remove_prefix(quote + 1);
  }
  out.append(value);
  out.append("\"");
}

void append_header(base::Buffer& out, const Declaration& declaration) {
  for (const Column& column : declaration.columns) {
    append_cell(out, column.name);
    out.append(&column == &declaration.columns.back() ? "\n" : ",");
  }
}

}  // namespace ttbulk::database
