#if TTBULK_MYSQL_DUMP

#include "ttbulk/database/mysql_dump/ddl.hpp"

#include <string>
#include <vector>

#include "catch.hpp"

namespace ttbulk::database::mysql_dump {
namespace {

using Strings = std::vector<std::string>;

Definition table_of(const std::string& body) { return parse_ddl("CREATE TABLE t (" + body + ");"); }

Strings columns_of(const Definition& table) {
  Strings columns;
  for (const Column& column : table.declaration.columns) {
    columns.push_back(column.name + ":" + column.type + (column.nullable ? "?" : ""));
  }
  return columns;
}

TEST_CASE("each MySQL type gets a type that holds all its values") {
  const auto [mysql, tarantool] = GENERATE(table<std::string, std::string>({
      {"tinyint(1)", "integer"},
      {"BIGINT(20) UNSIGNED", "unsigned"},
      {"int(5) zerofill", "unsigned"},
      {"decimal(38,10) unsigned", "decimal"},
      {"decimal(39,0)", "string"},
      {"decimal", "decimal"},
      {"double unsigned", "double"},
      {"bit(64)", "unsigned"},
      {"year(4)", "unsigned"},
      {"time(6)", "string"},
      {"timestamp(3) NULL DEFAULT CURRENT_TIMESTAMP(3)", "datetime"},
      {"set('unsigned','not null')", "string"},
      {"varchar(9) CHARACTER SET latin1 COLLATE latin1_bin", "string"},
      {"point /*!80003 SRID 4326 */", "varbinary"},
      {"hologram(3)", ""},
  }));
  CHECK(columns_of(table_of("`c` " + mysql)) == Strings{"c:" + tarantool + "?"});
}

TEST_CASE("quotes and comments hide what looks like syntax") {
  const Definition table = parse_ddl(R"sql(
-- Table structure for table `it's (
/*!40101 SET @saved = @@character_set_client */;
CREATE TABLE IF NOT EXISTS `a``(` (
  `key` int NOT NULL COMMENT 'as, unique ) it''s \' \\',
  `b``,\` enum('x)','NOT NULL') DEFAULT (concat('(', `key`)) /*!80023 INVISIBLE */,
  "c d" text, # not null,
  PRIMARY KEY (`KEY` DESC) USING BTREE,
  KEY `primary` (`c d`(10)),
  CONSTRAINT `unique` CHECK ((`key` is not null))
) ENGINE=InnoDB COMMENT='('
/*!50100 PARTITION BY HASH (`key`) (PARTITION p1) */;)sql");
  CHECK(columns_of(table) == Strings{"key:integer", "b`,\\:string?", "c d:string?"});
  CHECK(table.declaration.key == Strings{"key"});
}

TEST_CASE("the key is the primary one, or else a unique one that is dumped and never null") {
  const std::string columns =
      "a int NOT NULL, b char(9) NOT NULL, n int, g int GENERATED ALWAYS AS (a + 1) STORED, ";
  const auto key = [&](const std::string& keys) {
    return table_of(columns + keys).declaration.key;
  };
  CHECK(key("UNIQUE KEY u (a), PRIMARY KEY (b(3), a)") == Strings{"b", "a"});
  CHECK(key("UNIQUE KEY u (n), UNIQUE KEY f ((a + 1)), UNIQUE KEY v (b)") == Strings{"b"});
  CHECK(key("PRIMARY KEY (a, g)").empty());
  CHECK(key("KEY k (a), CONSTRAINT f FOREIGN KEY (a) REFERENCES o (id)").empty());
  CHECK(key("id int PRIMARY KEY") == Strings{"id"});
  CHECK(table_of(columns + "z int").generated == Strings{"g"});
}

TEST_CASE("broken DDL is an error that says why") {
  using Catch::Contains;
  CHECK_THROWS_WITH(parse_ddl("DROP TABLE t;"), Contains("no CREATE TABLE"));
  CHECK_THROWS_WITH(parse_ddl("CREATE TABLE t (a int(3"), Contains("parenthesis"));
  CHECK_THROWS_WITH(table_of("`a int"), Contains("quote"));
  CHECK_THROWS_WITH(table_of("a int,"), Contains("empty item"));
  CHECK_THROWS_WITH(table_of("a"), Contains("name and type"));
  CHECK_THROWS_WITH(table_of("a int, A int"), Contains("two columns"));
}

}  // namespace
}  // namespace ttbulk::database::mysql_dump

#endif
