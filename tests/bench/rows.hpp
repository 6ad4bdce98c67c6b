#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ttbulk/base/packer.hpp"

namespace ttbulk::bench {

inline constexpr std::uint32_t kBucketCount = 3000;

// The CRC-32C of Tarantool's digest.crc32, written apart from the code that is being checked.
[[nodiscard]] std::uint32_t crc32(std::string_view bytes);

class Row;

struct Shape {
  std::string name;
  std::string fields;  // As in test::SpaceSpec. The first is the key; bucket_id follows the last.
  void (*fill)(Row& row);
};

enum class ShapeId { standard, wide, narrow, big_values, random_keys, decimals };
[[nodiscard]] const Shape& shape_of(ShapeId id);

// A generated row, both as text and as the tuple that the server must end up holding.
class Row {
 public:
  struct Cell {
    std::size_t start;
    std::size_t size;
    bool is_string;
  };

  // A pure function of its arguments. Another `edition` has the same key and other values.
  void make(const Shape& shape, long number, unsigned edition);

  [[nodiscard]] const std::vector<Cell>& cells() const { return cells_; }
  [[nodiscard]] std::string_view text(const Cell& cell) const {
    return text_.view().substr(cell.start, cell.size);
  }
  [[nodiscard]] std::string_view tuple() const { return tuple_.view(); }
  [[nodiscard]] std::uint32_t bucket() const { return bucket_; }

  // For Shape::fill.
  [[nodiscard]] long number() const { return number_; }
  [[nodiscard]] std::uint64_t random(std::uint64_t bound);
  void add_integer(long value);
  void add_boolean(bool value);
  void add_double();
  void add_decimal();
  void add_letters(std::size_t count, std::string_view suffix = "");

 private:
  void add_text(std::string_view text);

  base::Buffer text_;
  base::Buffer fields_;
  base::Buffer tuple_;
  std::vector<Cell> cells_;
  long number_ = 0;
  std::uint64_t state_ = 0;
  std::uint32_t bucket_ = 0;
};

// What a space holds, in a form that does not depend on the order or the place of its rows.
struct Content {
  long rows = 0;
  std::uint64_t digest = 0;  // The sum of each tuple's crc32.

  void add(const Row& row) {
    ++rows;
    digest += crc32(row.tuple());
  }
  bool operator==(const Content&) const = default;
};

}  // namespace ttbulk::bench
