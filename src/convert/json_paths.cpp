#include "convert/json_paths.hpp"

#include <algorithm>
#include <cctype>

#include "ttbulk/base/text.hpp"

namespace ttbulk::convert {
namespace {

std::string loosened(std::string_view key) {
  std::string loose(base::trimmed(key));
  std::ranges::transform(loose, loose.begin(),
                         [](unsigned char byte) { return static_cast<char>(std::tolower(byte)); });
  return loose;
}

}  // namespace

std::uint32_t JsonPaths::descend(std::uint32_t outer, std::string_view key) {
  const auto fresh = static_cast<std::uint32_t>(places_.size());
  const std::uint32_t place = places_[outer].inner.emplace(key, fresh).first->second;
  if (place == fresh) {
    places_[outer].inner_loosely.emplace(loosened(key), place);
    places_.emplace_back();
  }
  return place;
}

void JsonPaths::add_key(std::string_view key, std::uint32_t column) {
  places_[descend(kRoot, key)].column = column;
}

void JsonPaths::add_path(std::string_view path, std::uint32_t column) {
  add_key(path, column);
  const std::string_view separators = path.starts_with('/') ? "/" : ".[]";
  path.remove_prefix(path.starts_with("$.") ? 2 : 0);
  std::uint32_t place = kRoot;
  while (!path.empty()) {
    const std::string_view key = path.substr(0, path.find_first_of(separators));
    place = key.empty() ? place : descend(place, key);
    path.remove_prefix(std::max<std::size_t>(key.size(), 1));
  }
  if (place != kRoot) {
    places_[place].column = column;
  }
}

std::optional<JsonPaths::Found> JsonPaths::find(std::uint32_t outer, std::string_view key) const {
  const Place& place = places_[outer];
  if (const auto found = place.inner.find(key); found != place.inner.end()) {
    return Found{found->second, true};
  }
  if (const auto found = place.inner_loosely.find(loosened(key));
      found != place.inner_loosely.end()) {
    return Found{found->second, false};
  }
  return std::nullopt;
}

}  // namespace ttbulk::convert
