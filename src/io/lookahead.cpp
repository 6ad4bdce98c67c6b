#include "ttbulk/io/lookahead.hpp"

#include "ttbulk/base/error.hpp"

namespace ttbulk::io {

std::size_t Lookahead::read_source(char* into, std::size_t count) {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  const std::size_t got = ended_ ? 0 : source_->read(into, count);
  ended_ = got == 0;
  return got;
}

std::size_t Lookahead::read(char* into, std::size_t count) {
  if (held().empty()) {
    return read_source(into, count);
  }
  const std::size_t got = held().copy(into, count);
  taken_ += got;
  return got;
}

bool Lookahead::ready(std::chrono::milliseconds patience) {
  return !held().empty() || ended_ || failure_ || source_->ready(patience);
}

void Lookahead::fill(base::Buffer& out, std::size_t count, std::chrono::milliseconds patience) {
  char* const into = out.room(count);
  std::size_t got = read(into, count);
  try {
    while (got < count && !at_end() && ready(patience)) {
      got += read(into + got, count - got);
    }
  } catch (const base::Error&) {
    failure_ = std::current_exception();
  }
  out.advance(got);
}

void Lookahead::unread(std::string_view bytes) {
  // While some are still held, everything handed out came from just before them.
  if (!held().empty()) {
    taken_ -= bytes.size();
    return;
  }
  held_.clear();
  held_.append(bytes);
  taken_ = 0;
}

std::string_view Lookahead::peek(std::size_t count, std::chrono::milliseconds patience) {
  base::Buffer seen;
  fill(seen, count, patience);
  unread(seen.view());
  return held().substr(0, seen.size());
}

bool Lookahead::starts_with(std::string_view prefix) {
  while (held().size() < prefix.size() && prefix.starts_with(held()) && !ended_) {
    held_.advance(read_source(held_.room(prefix.size()), prefix.size()));
  }
  return held().starts_with(prefix);
}

}  // namespace ttbulk::io
