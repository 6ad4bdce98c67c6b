#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ttbulk::convert {

// The places in a JSON record that feed columns, as a tree of keys.
class JsonPaths {
 public:
  static constexpr std::uint32_t kRoot = 0;

  struct Place {
    std::optional<std::uint32_t> column;
    // Places inside this one, by key or by index from 0.
    std::map<std::string, std::uint32_t, std::less<>> inner;
    // The same, by key without letter case and outer spaces.
    std::map<std::string, std::uint32_t, std::less<>> inner_loosely;
  };

  struct Found {
    std::uint32_t place;
    bool exact;
  };

  // A key of the record itself.
  void add_key(std::string_view key, std::uint32_t column);
  // Such a key, or else a path like a.b, a[0].b, $.a.b or /a/b.
  void add_path(std::string_view path, std::uint32_t column);

  [[nodiscard]] std::optional<Found> find(std::uint32_t outer, std::string_view key) const;
  [[nodiscard]] const Place& operator[](std::uint32_t place) const { return places_[place]; }
  [[nodiscard]] std::size_t size() const { return places_.size(); }

 private:
  std::uint32_t descend(std::uint32_t outer, std::string_view key);

  std::vector<Place> places_{1};
};

}  // namespace ttbulk::convert
