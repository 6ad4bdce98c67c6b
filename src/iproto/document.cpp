#include "ttbulk/iproto/document.hpp"

#include <limits>

#include <msgpack/unpack.hpp>

namespace ttbulk::iproto {
namespace {

constexpr std::size_t kMaxDepth = 512;

std::span<const msgpack::object_kv> pairs_of(const msgpack::object& object) {
  if (object.type != msgpack::type::MAP) {
    return {};
  }
  return {object.via.map.ptr, object.via.map.size};
}

}  // namespace

bool Node::is_true() const { return object_.type == msgpack::type::BOOLEAN && object_.via.boolean; }

std::optional<std::int64_t> Node::integer() const {
  if (object_.type == msgpack::type::NEGATIVE_INTEGER ||
      (object_.type == msgpack::type::POSITIVE_INTEGER && object_.via.i64 >= 0)) {
    return object_.via.i64;
  }
  return std::nullopt;
}

std::uint32_t Node::require_uint32() const {
  const std::int64_t number = integer().value_or(-1);
  if (number < 0 || number > std::numeric_limits<std::uint32_t>::max()) {
    throw Malformed();
  }
  return static_cast<std::uint32_t>(number);
}

std::string_view Node::text() const {
  if (object_.type != msgpack::type::STR) {
    return {};
  }
  return {object_.via.str.ptr, object_.via.str.size};
}

std::size_t Node::size() const {
  return is_array() ? object_.via.array.size : pairs_of(object_).size();
}

Node Node::at(std::size_t index) const {
  if (is_array()) {
    return index < size() ? Node(object_.via.array.ptr[index]) : Node();
  }
  for (const auto& [key, value] : pairs_of(object_)) {
    if (key.type == msgpack::type::POSITIVE_INTEGER && key.via.u64 == index) {
      return Node(value);
    }
  }
  return {};
}

Node Node::get(std::string_view key) const {
  for (const auto& [name, value] : pairs_of(object_)) {
    if (Node(name).text() == key) {
      return Node(value);
    }
  }
  return {};
}

std::vector<Node> Node::elements() const {
  std::vector<Node> nodes;
  for (std::size_t index = 0; is_array() && index < size(); ++index) {
    nodes.push_back(at(index));
  }
  return nodes;
}

std::vector<std::pair<Node, Node>> Node::entries() const {
  std::vector<std::pair<Node, Node>> nodes;
  for (const Node& element : elements()) {
    msgpack::object key;
    key.type = msgpack::type::POSITIVE_INTEGER;
    key.via.u64 = nodes.size() + 1;
    nodes.emplace_back(key, element);
  }
  for (const auto& [key, value] : pairs_of(object_)) {
    nodes.emplace_back(key, value);
  }
  return nodes;
}

struct Document::Memory {
  msgpack::zone zone;
};

Document::Document() = default;
Document::Document(std::string_view bytes) { parse(bytes); }
Document::Document(Document&&) noexcept = default;
Document& Document::operator=(Document&&) noexcept = default;
Document::~Document() = default;

std::size_t Document::parse(std::string_view bytes) {
  if (!memory_) {
    memory_ = std::make_unique<Memory>();
  }
  root_ = Node();
  memory_->zone.clear();
  // No count can exceed the bytes at hand, so a false one allocates nothing.
  const std::size_t most = bytes.size();
  std::size_t length = 0;
  try {
    root_ =
        Node(msgpack::unpack(memory_->zone, bytes.data(), bytes.size(), length, nullptr, nullptr,
                             msgpack::unpack_limit(most, most, most, most, most, kMaxDepth)));
  } catch (const msgpack::unpack_error&) {
    throw Malformed();
  }
  return length;
}

}  // namespace ttbulk::iproto
