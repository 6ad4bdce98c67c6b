#include "ttbulk/base/unpacker.hpp"

namespace ttbulk::base {
namespace {

[[gnu::always_inline]] inline std::string_view take_whole(std::string_view& bytes) {
  std::string_view rest = bytes;
  const char* const start = rest.data();
  for (std::uint64_t left = 1; left != 0; --left) {
    const std::size_t before = rest.size();
    left += take_token(rest).children();
    if (rest.size() == before) {
      bytes = rest;
      return {};
    }
  }
  bytes = rest;
  return {start, rest.data()};
}

template <typename Matches>
std::string_view find_value(std::string_view map, const Matches& matches) {
  const Token head = take_token(map);
  for (std::uint64_t left = head.kind == Token::Kind::map ? head.number : 0; left != 0; --left) {
    const Token key = first_token(take_value(map));
    const std::string_view value = take_value(map);
    if (matches(key)) {
      return value;
    }
  }
  return kPackedNil;
}

}  // namespace

std::string_view take_value(std::string_view& bytes) { return take_whole(bytes); }

void split_array(std::string_view array, std::vector<std::string_view>& elements) {
  elements.resize(take_token(array).children());
  for (std::string_view& element : elements) {
    element = take_whole(array);
  }
}

std::string_view value_under(std::string_view map, std::string_view key) {
  return find_value(map, [&](const Token& found) {
    return found.kind == Token::Kind::string && found.data == key;
  });
}

std::string_view value_under(std::string_view map, std::uint64_t key) {
  return find_value(map, [&](const Token& found) {
    return found.kind == Token::Kind::natural && found.number == key;
  });
}

}  // namespace ttbulk::base
