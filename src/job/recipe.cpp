#include "job/recipe.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <filesystem>
#include <optional>
#include <vector>

#include "ttbulk/base/file.hpp"
#include "ttbulk/base/hash.hpp"

namespace ttbulk::job {
namespace {

// A pipe can be read only once, so its name has to stand for it.
std::string content_of(const std::string& path) {
  std::error_code missing;
  return std::filesystem::is_regular_file(path, missing) ? base::File(path, O_RDONLY).read_all()
                                                         : path;
}

template <typename Value>
std::string text_of(const std::optional<Value>& value) {
  return value ? fmt::format("={}", *value) : "";
}

std::uint64_t hash_of(const ImportOptions& options) {
  const reader::Options& reader = options.reader;
  const convert::Options& convert = options.convert;
  std::vector<std::string> parts{reader.format,
                                 text_of(reader.delimiter),
                                 std::string(1, reader.quote),
                                 text_of(reader.trim),
                                 reader.columns,
                                 content_of(reader.layout),
                                 text_of(convert.null_marker),
                                 text_of(convert.decimal_separators),
                                 text_of(convert.thousands_separators),
                                 convert.date_format,
                                 convert.timezone,
                                 content_of(convert.transform),
                                 convert.ignore_bucket_id ? "computed" : ""};
  parts.append_range(convert.fields);
  parts.emplace_back();
  parts.append_range(convert.set);
  std::uint64_t hash = 0;
  for (const std::string& part : parts) {
    hash = base::hash(part, hash);
  }
  return hash;
}

}  // namespace

std::string recipe_of(const ImportOptions& options) {
  const std::uint64_t hash = hash_of(options);
  return hash == hash_of({}) ? "" : fmt::format("{:016x}", hash);
}

}  // namespace ttbulk::job
