#include "io/http/xml.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace ttbulk::io {
namespace {

using Entity = std::pair<std::string_view, char>;

constexpr auto kNone = std::string_view::npos;
constexpr std::array<Entity, 5> kEntities{
    {{"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}}};

// 0 unless it stands for an ASCII character; S3 writes the others as they are.
char character_of(std::string_view entity) {
  if (const auto* named = std::ranges::find(kEntities, entity, &Entity::first);
      named != kEntities.end()) {
    return named->second;
  }
  signed char code = 0;
  if (entity.starts_with('#')) {
    const bool hexadecimal = entity.starts_with("#x");
    entity.remove_prefix(hexadecimal ? 2 : 1);
    std::from_chars(entity.data(), entity.data() + entity.size(), code, hexadecimal ? 16 : 10);
  }
  return static_cast<char>(code);
}

}  // namespace

std::vector<std::string_view> xml_elements(std::string_view xml, std::string_view name) {
  const std::string opening = fmt::format("<{}>", name);
  const std::string closing = fmt::format("</{}>", name);
  std::vector<std::string_view> elements;
  for (std::size_t start = 0; (start = xml.find(opening)) != kNone;) {
    xml.remove_prefix(start + opening.size());
    elements.push_back(xml.substr(0, xml.find(closing)));
    xml.remove_prefix(elements.back().size());
  }
  return elements;
}

std::string xml_text(std::string_view xml, std::string_view name) {
  const std::vector<std::string_view> elements = xml_elements(xml, name);
  std::string text;
  for (std::string_view rest = elements.empty() ? "" : elements.front(); !rest.empty();) {
    const std::size_t end = rest.front() == '&' ? rest.substr(0, 12).find(';') : kNone;
    const char meant = end == kNone ? '\0' : character_of(rest.substr(1, end - 1));
    text += meant != 0 ? meant : rest.front();
    rest.remove_prefix(meant != 0 ? end + 1 : 1);
  }
  return text;
}

std::string xml_escaped(std::string_view text) {
  std::string out;
  for (const char character : text) {
    const auto* entity = std::ranges::find(kEntities, character, &Entity::second);
    out +=
        entity == kEntities.end() ? std::string(1, character) : fmt::format("&{};", entity->first);
  }
  return out;
}

}  // namespace ttbulk::io
