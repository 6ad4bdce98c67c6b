#include "ttbulk/io/catalog.hpp"

#include <fmt/core.h>

#include "ttbulk/io/options.hpp"
#include "ttbulk/io/url.hpp"

namespace ttbulk::io {

std::shared_ptr<Catalog> new_catalog() { return std::make_shared<Catalog>(); }

std::string Catalog::add(const std::string& url) {
  const std::lock_guard lock(mutex_);
  const std::string bare = without_secrets(url);
  std::string name = bare;
  for (unsigned number = 2; urls_.try_emplace(name, url).first->second != url; ++number) {
    name = fmt::format("{}#{}", bare, number);
  }
  return name;
}

std::string Catalog::url_of(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found = urls_.find(name);
  return found == urls_.end() ? name : found->second;
}

void Catalog::note_size(const std::string& name, std::uint64_t size) {
  const std::lock_guard lock(mutex_);
  sizes_[name] = size;
}

std::optional<std::uint64_t> Catalog::size_of(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found = sizes_.find(name);
  return found == sizes_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace ttbulk::io
