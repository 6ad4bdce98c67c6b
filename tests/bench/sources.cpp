#include "bench/sources.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <map>
#include <sstream>

namespace ttbulk::bench {
namespace {

// Each field through `format`, whose arguments are its name and its SQL type.
std::string columns_of(const Shape& shape, std::string_view format) {
  const std::map<std::string, std::string> sql_types{{"unsigned", "bigint"},
                                                     {"integer", "bigint"},
                                                     {"string", "text"},
                                                     {"double", "double precision"},
                                                     {"boolean", "boolean"}};
  test::Strings columns;
  std::istringstream words(shape.fields + " bucket_id:unsigned");
  for (std::string word; words >> word;) {
    const std::size_t colon = word.find(':');
    columns.push_back(fmt::format(fmt::runtime(format), word.substr(0, colon),
                                  sql_types.at(word.substr(colon + 1))));
  }
  return fmt::to_string(fmt::join(columns, ", "));
}

}  // namespace

bool is_available(Source source) {
  return source == Source::s3                                   ? test::have_s3()
         : source == Source::postgres || source == Source::psql ? test::PostgresServer::available()
                                                                : true;
}

PlacedRows::PlacedRows(Source source, const std::string& path, const Shape& shape) : name(path) {
  switch (source) {
    case Source::file:
      break;
    case Source::s3:
      name = s3_.emplace().put_file("rows.csv", path);
      environment = s3_->environment();
      break;
    case Source::postgres:
      fill_table(path, shape);
      name = postgres_.value().url();
      flags = {"--table=bench"};
      break;
    case Source::psql:
      fill_table(path, shape);
      piped_from =
          postgres_.value().psql_command(R"(\copy bench to stdout (format csv, header))").arguments;
      break;
    case Source::dump:
      write_dump(path, shape);
      name = dump_.path();
      break;
  }
}

void PlacedRows::fill_table(const std::string& path, const Shape& shape) {
  const test::PostgresServer& server = postgres_.emplace();
  server.sql(
      fmt::format("create table bench ({}, primary key (id))", columns_of(shape, R"("{0}" {1})")));
  server.sql(fmt::format(R"(\copy bench from '{}' (format csv, header))", path));
  server.sql("vacuum analyze bench");
  server.sql("checkpoint");
}

void PlacedRows::write_dump(const std::string& path, const Shape& shape) {
  dump_.write("@.json", R"({"version": "2.0.1", "schemas": ["db"], "basenames": {"db": "db"},
                            "defaultCharacterSet": "utf8mb4"})");
  dump_.write("@.done.json", "{}");
  dump_.write("db.json", R"({"tables": ["bench"], "basenames": {"bench": "db@bench"}})");
  dump_.write("db@bench.json",
              fmt::format(R"({{"options": {{"columns": [{}]}}, "includesDdl": false,
                               "extension": "tsv.zst", "compression": "zstd"}})",
                          columns_of(shape, R"("{0}")")));
  std::filesystem::copy_file(path, dump_.path("db@bench.tsv.zst"));
}

}  // namespace ttbulk::bench
