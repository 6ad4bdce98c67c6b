#include <algorithm>
#include <charconv>

#include "ttbulk/base/packer.hpp"
#include "ttbulk/base/unpacker.hpp"
#include "ttbulk/target/scanner.hpp"

namespace ttbulk::target {
namespace {

std::string_view take_until(std::string_view& path, std::string_view stops) {
  const std::string_view front = path.substr(0, path.find_first_of(stops));
  path.remove_prefix(front.size());
  return front;
}

// `number` counts from 1.
std::string_view element_of(std::string_view value, std::uint64_t number) {
  if (base::first_token(value).kind != base::Token::Kind::array) {
    return base::value_under(value, number);
  }
  std::vector<std::string_view> elements;
  base::split_array(value, elements);
  return number - 1 < elements.size() ? elements[number - 1] : base::kPackedNil;
}

// Follows the first step of a path such as a.b, ["a"] or [1], which the server has checked.
std::string_view step_into(std::string_view value, std::string_view& path) {
  if (!path.starts_with('[')) {
    path.remove_prefix(path.starts_with('.') ? 1 : 0);
    return base::value_under(value, take_until(path, ".["));
  }
  path.remove_prefix(1);
  if (path.starts_with('"') || path.starts_with('\'')) {
    const std::string_view quote = path.substr(0, 1);
    path.remove_prefix(1);
    value = base::value_under(value, take_until(path, quote));
  } else {
    std::uint64_t number = 0;
    std::from_chars(path.begin(), path.end(), number);
    value = element_of(value, number);
  }
  take_until(path, "]");
  path.remove_prefix(std::min<std::size_t>(1, path.size()));
  return value;
}

}  // namespace

std::string_view key_part(const schema::KeyPart& part, Tuples fields) {
  std::string_view value = part.field < fields.size() ? fields[part.field] : base::kPackedNil;
  for (std::string_view path = part.path; !path.empty();) {
    value = step_into(value, path);
  }
  return value;
}

std::string key_in(const schema::Index& index, std::string_view tuple) {
  std::vector<std::string_view> fields;
  base::split_array(tuple, fields);
  base::Buffer key;
  base::Packer(key).pack_array(static_cast<std::uint32_t>(index.parts.size()));
  for (const schema::KeyPart& part : index.parts) {
    key.append(key_part(part, fields));
  }
  return std::string(key.view());
}

}  // namespace ttbulk::target
