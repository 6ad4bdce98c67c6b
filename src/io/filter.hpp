#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "ttbulk/base/buffer.hpp"
#include "ttbulk/io/stream.hpp"

namespace ttbulk::io {

// A stream computed from another: the loop that decompression and decoding share.
class Filter : public Stream {
 public:
  explicit Filter(std::unique_ptr<Stream> source) : source_(std::move(source)) {}

  std::size_t read(char* into, std::size_t count) final;
  bool ready(std::chrono::milliseconds patience) final;

 protected:
  // Takes bytes from the front of `in`, and returns how many it wrote to `out`. Doing neither asks
  // for more input, of which there is none if `last`. Throws only if it wrote nothing.
  virtual std::size_t step(std::string_view& in, std::span<char> out, bool last) = 0;

 private:
  // False if more input is needed.
  bool produce();
  void read_source();

  std::unique_ptr<Stream> source_;
  base::Buffer in_;
  base::Buffer out_;
  std::string_view untaken_;
  std::string_view unread_;
  bool source_ended_ = false;
};

}  // namespace ttbulk::io
