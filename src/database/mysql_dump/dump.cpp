#include "ttbulk/database/mysql_dump/dump.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <tuple>
#include <utility>

#include "database/mysql_dump/document.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/nearest.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::database::mysql_dump {
namespace {

using Strings = std::vector<std::string>;

constexpr std::size_t kMostListed = 12;
constexpr std::size_t kLongestName = 130;
constexpr auto kCapabilities = std::to_array<std::string_view>(
    {"partition_awareness", "multifile_schema_ddl", "innodb_vector_store", "dump_dir_redirection"});

struct Capability {
  std::string id;

  friend void from_json(const nlohmann::json& json, Capability& capability) {
    json.at("id").get_to(capability.id);
  }
};

void check_format(const Document& dump, const std::string& directory) {
  const auto version = dump.get<std::string>("version");
  if (!version.starts_with("1.") && !version.starts_with("2.")) {
    throw base::Error(
        fmt::format("{} is a dump of format {}, and ttbulk reads 1 and 2; dump again with MySQL "
                    "Shell 8 or 9",
                    directory, base::quoted(version)));
  }
  for (const Capability& capability :
       dump.find<std::vector<Capability>>("capabilities").value_or(std::vector<Capability>())) {
    if (!std::ranges::contains(kCapabilities, capability.id)) {
      throw base::Error(fmt::format(
          "{} is a dump that uses {}, which ttbulk does not know; dump again without it", directory,
          base::quoted(capability.id)));
    }
  }
}

Metadata read_metadata(const std::string& name) {
  std::string directory = std::filesystem::path(name) / "";
  Document dump(directory + "@.json");
  if (dump.find<std::string>("redirectedDumpDir")) {
    directory += dump.file_name("redirectedDumpDir") + "/";
    dump = Document(directory + "@.json");
  }
  check_format(dump, name);
  if (!std::filesystem::exists(directory + "@.done.json")) {
    throw base::Error(fmt::format(
        "the dump is unfinished: {}@.done.json is missing; wait for it to end, or dump again",
        directory));
  }
  return {directory, std::move(dump), Document(directory + "@.done.json")};
}

std::string listed(const Strings& names) {
  Strings shown;
  for (std::size_t place = 0; place < std::min(names.size(), kMostListed); ++place) {
    shown.push_back(base::quoted(names[place], kLongestName));
  }
  return names.empty() ? "none"
                       : fmt::format("{}{}", fmt::join(shown, ", "),
                                     names.size() > shown.size()
                                         ? fmt::format(" and {} more", names.size() - shown.size())
                                         : "");
}

Strings shown_names(const std::vector<TableName>& tables) {
  Strings names;
  for (const TableName& table : tables) {
    names.push_back(table.shown());
  }
  return names;
}

// A name may itself hold a point, so it is compared both ways and never split.
std::vector<TableName> named(std::vector<TableName> tables, const std::string& name) {
  std::erase_if(
      tables, [&](const TableName& table) { return table.table != name && table.shown() != name; });
  return tables;
}

[[noreturn]] void throw_no_table(const std::string& directory, const std::string& name,
                                 const std::vector<TableName>& tables) {
  Strings known = shown_names(tables);
  const std::string list = listed(known);
  for (const TableName& table : tables) {
    known.push_back(table.table);
  }
  throw base::UsageError(fmt::format("{} has no table {}; it has {}{}", directory,
                                     base::quoted(name), list, base::suggestion(name, known)));
}

}  // namespace

std::string TableName::shown() const { return schema + "." + table; }

std::string TableName::described() const { return "table " + base::quoted(shown(), kLongestName); }

Dump::Dump(const std::string& directory)
    : directory_(directory), metadata_(std::make_unique<Metadata>(read_metadata(directory))) {}

Dump::~Dump() = default;

std::vector<TableName> Dump::tables_within(const std::string& schema) const {
  const auto schemas = metadata_->dump.get<Strings>("schemas");
  if (!schema.empty() && !std::ranges::contains(schemas, schema)) {
    throw base::UsageError(fmt::format("{} has no schema {}; it has {}{}", directory_,
                                       base::quoted(schema), listed(schemas),
                                       base::suggestion(schema, schemas)));
  }
  std::vector<TableName> tables;
  for (const std::string& name : schema.empty() ? schemas : Strings{schema}) {
    const Document about(metadata_->directory + metadata_->dump.file_name("basenames", name) +
                         ".json");
    for (const std::string& table : about.find<Strings>("tables").value_or(Strings())) {
      tables.push_back({name, table, about.file_name("basenames", table)});
    }
  }
  std::ranges::sort(tables, {},
                    [](const TableName& name) { return std::tie(name.schema, name.table); });
  return tables;
}

TableName Dump::choose_table(const Options& options) const {
  const std::vector<TableName> tables = tables_within(options.schema);
  if (options.table.empty() && tables.size() == 1) {
    return tables.front();
  }
  const std::vector<TableName> found =
      named(tables, options.table.empty() ? options.likely_table : options.table);
  if (found.size() == 1) {
    return found.front();
  }
  if (found.empty() && !options.table.empty()) {
    throw_no_table(directory_, options.table, tables);
  }
  throw base::UsageError(fmt::format("choose a table of {} with --table; it has {}", directory_,
                                     listed(shown_names(found.empty() ? tables : found))));
}

std::vector<TableName> Dump::choose_schema(const Options& options) const {
  std::vector<TableName> tables = tables_within(options.schema);
  Strings schemas;
  for (const TableName& table : tables) {
    if (schemas.empty() || schemas.back() != table.schema) {
      schemas.push_back(table.schema);
    }
  }
  if (schemas.size() > 1) {
    throw base::UsageError(
        fmt::format("choose a schema of {} with --schema; it has {}", directory_, listed(schemas)));
  }
  const std::vector<TableName> all = tables;
  for (const std::string& name : options.excluded_tables) {
    const std::vector<TableName> found = named(all, name);
    if (found.empty()) {
      throw_no_table(directory_, name, all);
    }
    std::erase_if(tables, [&](const TableName& table) { return table.base == found.front().base; });
  }
  if (tables.empty()) {
    throw base::Error(
        fmt::format("{} has no table to load{}", directory_,
                    options.schema.empty() ? "" : " in " + base::quoted(options.schema)));
  }
  return tables;
}

}  // namespace ttbulk::database::mysql_dump
