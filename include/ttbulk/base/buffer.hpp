#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

namespace ttbulk::base {

// Reusable bytes that grow without being zeroed. Also a stream for msgpack::packer.
class Buffer {
 public:
  // Bytes past the capacity that may be read, so that vector code needs no tail case.
  static constexpr std::size_t kPadding = 128;

  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    return *this;
  }

  [[nodiscard]] char* data() { return data_.get(); }
  [[nodiscard]] const char* data() const { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::string_view view() const { return {data_.get(), size_}; }

  // Makes room for `count` more bytes and returns where they go; advance() then claims them.
  char* room(std::size_t count) {
    if (capacity_ - size_ < count || !data_) [[unlikely]] {
      grow(size_ + count);
    }
    return data_.get() + size_;
  }
  void advance(std::size_t count) { size_ += count; }
  void truncate(std::size_t size) { size_ = size; }
  void clear() { size_ = 0; }

  void write(const char* bytes, std::size_t count) {
    if (count != 0) {
      std::memcpy(room(count), bytes, count);
      size_ += count;
    }
  }
  void append(std::string_view bytes) { write(bytes.data(), bytes.size()); }

  void swap(Buffer& other) noexcept {
    data_.swap(other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  void grow(std::size_t needed);

  std::unique_ptr<char[]> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace ttbulk::base
