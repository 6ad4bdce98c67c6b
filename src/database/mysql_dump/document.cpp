#include "database/mysql_dump/document.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <utility>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/file.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::database::mysql_dump {

std::string read_text(const std::string& path) {
  if (!std::filesystem::is_regular_file(path)) {
    throw base::Error(fmt::format("the dump is incomplete: {} is missing; copy it again", path));
  }
  return base::File(path, O_RDONLY).read_all();
}

Document::Document(std::string path)
    : path_(std::move(path)), root_(nlohmann::json::parse(read_text(path_), nullptr, false)) {
  if (!root_.is_object()) {
    throw base::Error(fmt::format(
        "the dump is damaged: {} is not a whole JSON object in UTF-8; copy it again", path_));
  }
}

void Document::refuse(std::initializer_list<std::string_view> keys, std::string_view fault) const {
  throw base::Error(fmt::format("the dump is damaged: {} in {} {}",
                                base::quoted(fmt::format("{}", fmt::join(keys, "."))), path_,
                                fault));
}

const nlohmann::json* Document::node_at(std::initializer_list<std::string_view> keys) const {
  const nlohmann::json* node = &root_;
  for (const std::string_view key : keys) {
    const auto inner = node->find(key);
    if (inner == node->end() || inner->is_null()) {
      return nullptr;
    }
    node = &*inner;
  }
  return node;
}

}  // namespace ttbulk::database::mysql_dump
