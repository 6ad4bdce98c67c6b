#pragma once

#include <chrono>
#include <cstddef>
#include <exception>
#include <memory>
#include <string_view>

#include "ttbulk/base/buffer.hpp"
#include "ttbulk/io/stream.hpp"

namespace ttbulk::io {

// A stream whose next bytes can be looked at and put back. A failure is held back until every byte
// that came before it was handed out.
class Lookahead final : public Stream {
 public:
  explicit Lookahead(std::unique_ptr<Stream> source) : source_(std::move(source)) {}

  [[nodiscard]] std::size_t read(char* into, std::size_t count) override;
  [[nodiscard]] bool ready(std::chrono::milliseconds patience) override;

  // Appends up to `count` bytes: waits for the first, and for each further piece with `patience`.
  void fill(base::Buffer& out, std::size_t count, std::chrono::milliseconds patience);
  // Puts back the last bytes that were handed out.
  void unread(std::string_view bytes);
  // The next bytes, as fill() would give them, without taking them.
  [[nodiscard]] std::string_view peek(std::size_t count, std::chrono::milliseconds patience);
  // Waits only for as many bytes as it takes to tell.
  [[nodiscard]] bool starts_with(std::string_view prefix);
  // Drops bytes that peek() or starts_with() has seen.
  void skip(std::size_t count) { taken_ += count; }

  // Whether it is known that no byte follows.
  [[nodiscard]] bool at_end() const { return ended_ && held().empty(); }

 private:
  [[nodiscard]] std::string_view held() const { return held_.view().substr(taken_); }
  std::size_t read_source(char* into, std::size_t count);

  std::unique_ptr<Stream> source_;
  base::Buffer held_;
  std::size_t taken_ = 0;
  bool ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace ttbulk::io
