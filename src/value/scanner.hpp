#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ttbulk::value {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

// The value of at most 18 digits.
constexpr std::int64_t to_integer(std::string_view digits) {
  std::int64_t value = 0;
  for (const char digit : digits) {
    value = value * 10 + (digit - '0');
  }
  return value;
}

// Consumes text from the left. A copy remembers a place to go back to.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] char peek() const { return done() ? '\0' : rest_.front(); }

  bool take(char expected) { return rest_.starts_with(expected) && skip(1); }
  bool take(std::string_view expected) {
    return rest_.starts_with(expected) && skip(expected.size());
  }

  std::string_view digits(std::size_t most = std::string_view::npos) { return run(is_digit, most); }
  std::string_view letters() { return run(is_letter); }
  bool spaces() {
    return !run([](char c) { return c == ' '; }).empty();
  }

 private:
  bool skip(std::size_t count) {
    rest_.remove_prefix(count);
    return true;
  }

  template <typename Predicate>
  std::string_view run(Predicate belongs, std::size_t most = std::string_view::npos) {
    std::size_t size = 0;
    while (size < rest_.size() && size < most && belongs(rest_[size])) {
      ++size;
    }
    const std::string_view found(rest_.data(), size);
    skip(size);
    return found;
  }

  std::string_view rest_;
};

}  // namespace ttbulk::value
