#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <msgpack/object.hpp>

#include "ttbulk/base/error.hpp"

namespace ttbulk::iproto {

// Bytes from the server that are not what the protocol promises.
class Malformed : public base::Error {
 public:
  Malformed() : Error("malformed reply") {}
};

// A value inside a Document. Whatever is missing or of another type reads as nil or empty.
class Node {
 public:
  Node() = default;
  explicit Node(const msgpack::object& object) : object_(object) {}

  [[nodiscard]] const msgpack::object& object() const { return object_; }
  [[nodiscard]] bool is_nil() const { return object_.type == msgpack::type::NIL; }
  [[nodiscard]] bool is_array() const { return object_.type == msgpack::type::ARRAY; }
  [[nodiscard]] bool is_map() const { return object_.type == msgpack::type::MAP; }
  [[nodiscard]] bool is_true() const;
  [[nodiscard]] std::optional<std::int64_t> integer() const;
  // Throws Malformed unless this is an integer from 0 to 2^32 - 1.
  [[nodiscard]] std::uint32_t require_uint32() const;
  [[nodiscard]] std::string_view text() const;

  // Of an array or a map.
  [[nodiscard]] std::size_t size() const;
  // An array's element, counted from 0, or a map's value under an integer key.
  [[nodiscard]] Node at(std::size_t index) const;
  [[nodiscard]] Node get(std::string_view key) const;
  [[nodiscard]] std::vector<Node> elements() const;
  // The pairs of a Lua table, which arrives as a map or as an array; array keys count from 1.
  [[nodiscard]] std::vector<std::pair<Node, Node>> entries() const;

 private:
  msgpack::object object_;
};

// Decoded msgpack that owns its strings.
class Document {
 public:
  Document();
  explicit Document(std::string_view bytes);
  Document(Document&&) noexcept;
  Document& operator=(Document&&) noexcept;
  ~Document();

  // Replaces the content with the value that starts `bytes`, and returns that value's length.
  // Throws Malformed.
  std::size_t parse(std::string_view bytes);
  [[nodiscard]] Node root() const { return root_; }

 private:
  struct Memory;
  std::unique_ptr<Memory> memory_;
  Node root_;
};

}  // namespace ttbulk::iproto
