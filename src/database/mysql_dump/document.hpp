#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

namespace ttbulk::database::mysql_dump {

// Throws base::Error, calling the dump incomplete if the file is not there.
[[nodiscard]] std::string read_text(const std::string& path);

// One of a dump's JSON files. Every failure is a base::Error that names it.
class Document {
 public:
  explicit Document(std::string path);

  // The value under `keys`, each within the one before; unset if there is none.
  template <typename Value, typename... Keys>
  [[nodiscard]] std::optional<Value> find(const Keys&... keys) const {
    const nlohmann::json* node = node_at({keys...});
    try {
      return node == nullptr ? std::nullopt : std::optional(node->get<Value>());
    } catch (const nlohmann::json::exception&) {
      refuse({keys...}, "is of the wrong type");
    }
  }

  template <typename Value, typename... Keys>
  [[nodiscard]] Value get(const Keys&... keys) const {
    std::optional<Value> value = find<Value>(keys...);
    if (!value) {
      refuse({keys...}, "is missing");
    }
    return std::move(*value);
  }

  // For a part of a file's name, which must not lead out of the dump.
  template <typename... Keys>
  [[nodiscard]] std::string file_name(const Keys&... keys) const {
    auto name = get<std::string>(keys...);
    if (name.empty() || name == ".." || name.find_first_of("/\0", 0, 2) != name.npos) {
      refuse({keys...}, "is not a plain file name");
    }
    return name;
  }

  [[noreturn]] void refuse(std::initializer_list<std::string_view> keys,
                           std::string_view fault) const;

 private:
  [[nodiscard]] const nlohmann::json* node_at(std::initializer_list<std::string_view> keys) const;

  std::string path_;
  nlohmann::json root_;
};

// What all the tables of a dump share.
struct Metadata {
  // With a final slash.
  std::string directory;
  Document dump;
  Document done;
};

}  // namespace ttbulk::database::mysql_dump
