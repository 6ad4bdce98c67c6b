#include "dump/shell_dump.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <nlohmann/json.hpp>

namespace ttbulk::test {
namespace {

using Json = nlohmann::json;

std::string encoded(const std::string& name) {
  std::string text;
  for (const unsigned char byte : name) {
    const bool kept = std::isalnum(byte) != 0 || byte >= 0x80 || byte == '_' || byte == '.';
    text += kept ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return text;
}

std::string big_endian(std::uint64_t number) {
  std::string bytes;
  for (int shift = 56; shift >= 0; shift -= 8) {
    bytes += static_cast<char>(number >> static_cast<unsigned>(shift));
  }
  return bytes;
}

class Writer {
 public:
  Writer(const TempDir& dir, const DumpSpec& spec) : dir_(dir), spec_(spec) {}

  void write() {
    std::filesystem::remove_all(dir_.path("dump"));
    std::filesystem::create_directory(dir_.path("dump"));
    Json dump = {{"version", spec_.old ? "1.0.0" : "2.0.1"}, {"tzUtc", true}};
    std::map<std::string, Json> schemas;
    for (const DumpTable& table : spec_.tables) {
      const std::string base = encoded(table.schema) + "@" + encoded(table.name);
      schemas[table.schema]["tables"].push_back(table.name);
      schemas[table.schema]["basenames"][table.name] = base;
      write_table(table, base);
    }
    for (const auto& [name, schema] : schemas) {
      dump["schemas"].push_back(name);
      dump["basenames"][name] = encoded(name);
      save(encoded(name) + ".json", schema.dump());
    }
    if (spec_.old) {
      done_.erase("chunkFileBytes");
      done_.erase("tableRows");
    }
    dump.merge_patch(Json::parse(spec_.patch));
    save("@.json", dump.dump());
    save("@.done.json", done_.dump());
  }

 private:
  void save(const std::string& name, const std::string& bytes) const {
    dir_.write("dump/" + name, bytes);
  }

  [[nodiscard]] std::string compression() const {
    return spec_.extension.ends_with(".zst")  ? "zstd"
           : spec_.extension.ends_with(".gz") ? "gzip"
                                              : "none";
  }

  void write_table(const DumpTable& table, const std::string& base) {
    Json about = {
        {"includesDdl", !table.ddl.empty()}, {"extension", spec_.extension}, {"chunking", true}};
    about["options"]["columns"] = table.columns;
    (spec_.old ? about["options"] : about)["compression"] = compression();
    std::size_t bytes = 0;
    long rows = 0;
    for (const auto& [partition, chunks] : table.chunks) {
      const std::string stem = partition.empty() ? base : base + "@" + encoded(partition);
      if (!partition.empty()) {
        about["basenames"][partition] = stem;
      }
      for (std::size_t number = 0; number < chunks.size(); ++number) {
        const bool last = number + 1 == chunks.size();
        write_chunk(spec_.old && chunks.size() == 1
                        ? stem
                        : fmt::format("{}{}{}", stem, last ? "@@" : "@", number),
                    chunks[number]);
        bytes += chunks[number].size();
        rows += std::ranges::count(chunks[number], '\n');
      }
    }
    done_["tableDataBytes"][table.schema][table.name] = bytes;
    done_["tableRows"][table.schema][table.name] = rows;
    about.merge_patch(Json::parse(table.patch));
    save(base + ".json", about.dump());
    if (!table.ddl.empty()) {
      save(base + ".sql", "-- A table\nCREATE TABLE IF NOT EXISTS `t` (\n" + table.ddl + "\n);\n");
    }
  }

  void write_chunk(const std::string& stem, const std::string& rows) {
    const std::string name = stem + "." + spec_.extension;
    save(name,
         compression() == "none" ? rows : run({.arguments = {compression(), "-c"}}, rows).out);
    save(name + ".idx", big_endian(rows.size()));
    done_["chunkFileBytes"][name] = rows.size();
  }

  const TempDir& dir_;
  const DumpSpec& spec_;
  Json done_;
};

}  // namespace

void write_dump(const TempDir& dir, const DumpSpec& spec) { Writer(dir, spec).write(); }

std::string numbered_rows(long first, long count) {
  std::string rows;
  for (long id = first; id < first + count; ++id) {
    rows +=
        fmt::format("{}\tline\\n{:x}\n", id, static_cast<std::uint64_t>(id) * 0x9e3779b97f4a7c15U);
  }
  return rows;
}

Command on_dump(const std::string& command, Deployment& servers, const TempDir& dir,
                const Strings& words) {
  return ttbulk_command(dir, Strings{command, servers.uri(), "dump"} + words);
}

std::string new_name() {
  static int made = 0;
  return fmt::format("made{:03}", ++made);
}

}  // namespace ttbulk::test
