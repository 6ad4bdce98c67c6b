#pragma once

#include <cstddef>
#include <initializer_list>
#include <string_view>

namespace ttbulk::fuzz {

// An input: a byte for each choice of settings, then the bytes to parse.
class Case {
 public:
  explicit Case(std::string_view bytes) : bytes_(bytes) {}

  // From 0 to `count` - 1. A digit stands for itself, so that seeds can be read.
  std::size_t number(std::size_t count);
  bool flag() { return number(2) != 0; }
  template <typename Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[number(values.size())];
  }
  [[nodiscard]] std::string_view rest() const { return bytes_; }

 private:
  std::string_view bytes_;
};

// Each target defines this.
void run(Case input);

// Aborts unless the invariant holds.
void require(bool holds, std::string_view invariant, std::string_view detail = "");

}  // namespace ttbulk::fuzz

extern "C" int LLVMFuzzerTestOneInput(const unsigned char* data, std::size_t size);
