#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace ttbulk::reader {

// Finds the few bytes that mean something to a grammar. This is all that the vector code does, so
// the grammar is the same on every CPU.
class Scanner {
 public:
  static constexpr std::size_t kMaxWanted = 8;

  explicit Scanner(std::string_view wanted);

  // `text` lies in a base::Buffer, whose padding may be read.
  void start(std::string_view text) {
    text_ = text;
    scanned_ = 0;
  }

  // The next positions, in order and at least one. The text's size stands for its end.
  [[nodiscard]] std::span<const std::uint32_t> more();

 private:
  std::array<std::uint8_t, kMaxWanted> wanted_{};
  std::size_t wanted_count_;
  std::vector<std::uint32_t> positions_;
  std::string_view text_;
  std::size_t scanned_ = 0;
};

// A Scanner's positions, one at a time. A local of this type lives in registers.
class Marks {
 public:
  Marks(Scanner& scanner, std::string_view text) : scanner_(scanner) { scanner.start(text); }

  [[gnu::always_inline]] std::uint32_t next() {
    if (at_ == end_) [[unlikely]] {
      const std::span<const std::uint32_t> found = scanner_.more();
      at_ = found.data();
      end_ = at_ + found.size();
    }
    return *at_++;
  }

  // The first mark at or after `position`, which is not past the end of the text.
  [[gnu::always_inline]] std::uint32_t next_from(std::uint32_t position) {
    std::uint32_t mark = next();
    while (mark < position) {
      mark = next();
    }
    return mark;
  }

 private:
  Scanner& scanner_;
  const std::uint32_t* at_ = nullptr;
  const std::uint32_t* end_ = nullptr;
};

}  // namespace ttbulk::reader
