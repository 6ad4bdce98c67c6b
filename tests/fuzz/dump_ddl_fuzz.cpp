#include <algorithm>

#include "fuzz/harness.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/database/mysql_dump/ddl.hpp"
#include "ttbulk/schema/space.hpp"

namespace ttbulk::fuzz {
namespace {

using database::Column;
using database::mysql_dump::Definition;
using database::mysql_dump::parse_ddl;

std::string in_backticks(std::string_view name) {
  std::string text = "`";
  for (const char byte : name) {
    text.append(byte == '`' ? 2 : 1, byte);
  }
  return text + '`';
}

// The names, the nulls and the key.
std::string outline(const database::Declaration& table) {
  std::string sql = "CREATE TABLE t (CHECK (1)";
  for (const Column& column : table.columns) {
    sql += ", " + in_backticks(column.name) + (column.nullable ? " int" : " int NOT NULL");
  }
  for (const std::string& name : table.key) {
    sql += (&name == table.key.data() ? ", PRIMARY KEY (" : ", ") + in_backticks(name);
  }
  return sql + (table.key.empty() ? ")" : "))");
}

}  // namespace

void run(Case input) {
  Definition definition;
  try {
    definition = parse_ddl(input.rest());
  } catch (const base::Error&) {
    return;
  }
  const database::Declaration& table = definition.declaration;
  require(definition.kinds.size() == table.columns.size(), "each column has a kind");
  for (const Column& column : table.columns) {
    require(column.type.empty() || schema::parse_type(column.type), "a type is Tarantool's",
            column.type);
  }
  for (const std::string& name : table.key) {
    const auto column = std::ranges::find(table.columns, name, &Column::name);
    require(column != table.columns.end() && !column->nullable,
            "the key is of columns that are never null", name);
  }
  const std::string sql = outline(table);
  require(outline(parse_ddl(sql).declaration) == sql, "a printed table reads back", sql);
}

}  // namespace ttbulk::fuzz
