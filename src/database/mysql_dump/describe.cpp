#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "database/mysql_dump/chunks.hpp"
#include "database/mysql_dump/document.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/database/mysql_dump/dump.hpp"

namespace ttbulk::database::mysql_dump {
namespace {

using Strings = std::vector<std::string>;

// Puts together what a table's JSON file, its DDL and the dump's totals say of it.
class Describer {
 public:
  Describer(const Metadata& metadata, const TableName& name, const Options& options)
      : metadata_(metadata),
        options_(options),
        about_(metadata.directory + name.base + ".json"),
        table_{.name = name} {}

  DumpedTable describe(const std::stop_token& stop) && {
    take_columns(read_definition());
    table_.declaration.name = table_.name.shown();
    take_layout();
    if (about_.find<bool>("includesData").value_or(true)) {
      take_chunks(stop);
    } else {
      note("was dumped without its rows");
    }
    return std::move(table_);
  }

 private:
  [[nodiscard]] std::string subject() const { return table_.name.described(); }
  void note(std::string_view fact) {
    table_.notes.push_back(fmt::format("{} {}", subject(), fact));
  }
  [[noreturn]] void refuse(std::string_view reason) const {
    throw base::Error(fmt::format("cannot read {}: {}", subject(), reason));
  }

  [[nodiscard]] std::optional<Definition> read_definition() const {
    if (!about_.find<bool>("includesDdl").value_or(true)) {
      return std::nullopt;
    }
    const std::string path = metadata_.directory + table_.name.base + ".sql";
    const std::string sql = read_text(path);
    try {
      return parse_ddl(sql);
    } catch (const base::Error& error) {
      refuse(fmt::format("in {}, {}", path, error.what()));
    }
  }

  // Old dumps name only the first column of an index.
  [[nodiscard]] Strings key_without_ddl(const Strings& columns) const {
    Strings key = about_.find<Strings>("primaryIndex").value_or(Strings());
    const bool dumped = std::ranges::all_of(
        key, [&](const std::string& name) { return std::ranges::contains(columns, name); });
    return dumped ? key : Strings();
  }

  void take_columns(const std::optional<Definition>& definition) {
    const auto names = about_.get<Strings>("options", "columns");
    std::map<std::string, std::pair<Column, Kind>> defined;
    if (definition) {
      for (std::size_t place = 0; place < definition->kinds.size(); ++place) {
        const Column& column = definition->declaration.columns[place];
        defined[column.name] = {column, definition->kinds[place]};
      }
      for (const std::string& name : definition->generated) {
        note(fmt::format("has a generated column, {}, which no dump holds", base::quoted(name)));
      }
    }
    if (names.empty()) {
      about_.refuse({"options", "columns"}, "is empty");
    }
    table_.declaration.key = definition ? definition->declaration.key : key_without_ddl(names);
    for (const std::string& name : names) {
      auto entry = defined.extract(name);
      if (definition && !entry) {
        refuse(fmt::format("its DDL has no column {}, which its rows have", base::quoted(name)));
      }
      if (entry) {
        add_column(std::move(entry.mapped().first), entry.mapped().second);
      } else {
        add_column({.name = name, .nullable = !is_in_key(name)}, Kind::unknown);
      }
    }
    // A key is of no use without its values.
    if (std::ranges::any_of(defined, [&](const auto& left) { return is_in_key(left.first); })) {
      table_.declaration.key.clear();
    }
  }

  [[nodiscard]] bool is_in_key(const std::string& name) const {
    return std::ranges::contains(table_.declaration.key, name);
  }

  void add_column(Column column, Kind kind) {
    const Field::Encoding encoding = encoding_of(column.name);
    if (encoding != Field::Encoding::none && kind == Kind::unknown) {
      kind = Kind::binary;
      column.type = "varbinary";
    }
    if (kind == Kind::timestamp && metadata_.dump.find<bool>("tzUtc").value_or(true)) {
      column.format = "@UTC";
    } else if (kind == Kind::timestamp && !options_.zone_is_given) {
      throw base::UsageError(fmt::format(
          "the TIMESTAMP column {} of {} was dumped with tzUtc: false, in a zone that the dump "
          "does not name; give that zone with --timezone",
          base::quoted(column.name), subject()));
    }
    if ((kind == Kind::date || kind == Kind::timestamp) && options_.zero_dates_are_null &&
        !is_in_key(column.name)) {
      column.nullable = true;
    }
    table_.layout.fields.push_back({column.name, kind, encoding});
    table_.declaration.columns.push_back(std::move(column));
  }

  [[nodiscard]] Field::Encoding encoding_of(const std::string& column) const {
    const auto function = about_.find<std::string>("options", "decodeColumns", column);
    if (function && function != "FROM_BASE64" && function != "UNHEX") {
      refuse(fmt::format("its column {} is encoded for {}, which ttbulk does not know",
                         base::quoted(column), base::quoted(*function)));
    }
    return !function             ? Field::Encoding::none
           : function == "UNHEX" ? Field::Encoding::hex
                                 : Field::Encoding::base64;
  }

  void take_byte(const char* key, std::optional<char>& byte) const {
    if (const auto text = about_.find<std::string>("options", key)) {
      if (text->size() > 1) {
        about_.refuse({"options", key}, "is longer than one byte");
      }
      byte = text->empty() ? std::nullopt : std::optional(text->front());
    }
  }

  void take_layout() {
    RowLayout& layout = table_.layout;
    Dialect& dialect = layout.dialect;
    const auto option = [this](const char* key, const std::string& otherwise) {
      return about_.find<std::string>("options", key).value_or(otherwise);
    };
    dialect.field_end = option("fieldsTerminatedBy", dialect.field_end);
    dialect.line_end = option("linesTerminatedBy", dialect.line_end);
    if (dialect.line_end.empty()) {
      dialect.line_end = dialect.field_end;
    }
    take_byte("fieldsEnclosedBy", dialect.quote);
    take_byte("fieldsEscapedBy", dialect.escape);
    layout.charset =
        option("defaultCharacterSet",
               metadata_.dump.find<std::string>("defaultCharacterSet").value_or(layout.charset));
    layout.zero_dates_are_null = options_.zero_dates_are_null;
    try {
      const RowTranscoder trial(layout, nullptr);
    } catch (const base::Error& error) {
      refuse(error.what());
    }
  }

  [[nodiscard]] Compression compression_of(const std::string& extension) const {
    const std::string implied = extension.ends_with(".zst")  ? "zstd"
                                : extension.ends_with(".gz") ? "gzip"
                                                             : "none";
    const std::string name =
        about_.find<std::string>("compression")
            .value_or(about_.find<std::string>("options", "compression").value_or(implied));
    if (name != "zstd" && name != "gzip" && name != "none") {
      refuse(fmt::format("its compression, {}, is not known; dump again with zstd, gzip or none",
                         base::quoted(name)));
    }
    return name == "zstd"   ? Compression::zstd
           : name == "gzip" ? Compression::gzip
                            : Compression::none;
  }

  [[nodiscard]] Strings partition_bases() const {
    using Bases = std::map<std::string, std::string>;
    Strings bases;
    for (const auto& partition : about_.find<Bases>("basenames").value_or(Bases())) {
      bases.push_back(about_.file_name("basenames", partition.first));
    }
    return bases.empty() ? Strings{table_.name.base} : bases;
  }

  void take_chunks(const std::stop_token& stop) {
    const std::string extension =
        about_.find<std::string>("extension") ? about_.file_name("extension") : "tsv";
    const Compression compression = compression_of(extension);
    const bool chunked = about_.find<bool>("chunking").value_or(false);
    std::uint64_t bytes = 0;
    for (const std::string& base : partition_bases()) {
      for (const std::string& path : find_chunks(metadata_.directory + base, extension, chunked)) {
        const auto stated = metadata_.done.find<std::uint64_t>(
            "chunkFileBytes", path.substr(metadata_.directory.size()));
        table_.chunks.push_back(check_chunk(path, compression, stated, stop));
        bytes += table_.chunks.back().unpacked_bytes;
        table_.file_bytes += table_.chunks.back().file_bytes;
      }
    }
    const auto total = [this](const char* key) {
      return metadata_.done.find<std::uint64_t>(key, table_.name.schema, table_.name.table);
    };
    check_total(subject(), "byte", bytes, total("tableDataBytes").value_or(bytes));
    table_.rows = total("tableRows");
  }

  const Metadata& metadata_;
  const Options& options_;
  Document about_;
  DumpedTable table_;
};

}  // namespace

DumpedTable Dump::describe(const TableName& name, const Options& options,
                           const std::stop_token& stop) const {
  return Describer(*metadata_, name, options).describe(stop);
}

}  // namespace ttbulk::database::mysql_dump
