#include "io/filter.hpp"

#include <string>

namespace ttbulk::io {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{128} << 10U;

}  // namespace

bool Filter::produce() {
  while (unread_.empty()) {
    const std::size_t offered = untaken_.size();
    char* const out = out_.room(kBlockBytes);
    unread_ = {out, step(untaken_, {out, kBlockBytes}, source_ended_)};
    if (unread_.empty() && untaken_.size() == offered) {
      return false;
    }
  }
  return true;
}

void Filter::read_source() {
  const std::string rest(untaken_);
  in_.clear();
  in_.append(rest);
  const std::size_t got = source_->read(in_.room(kBlockBytes), kBlockBytes);
  in_.advance(got);
  untaken_ = in_.view();
  source_ended_ = got == 0;
}

std::size_t Filter::read(char* into, std::size_t count) {
  while (!produce()) {
    if (source_ended_) {
      return 0;
    }
    read_source();
  }
  const std::size_t got = unread_.copy(into, count);
  unread_.remove_prefix(got);
  return got;
}

bool Filter::ready(std::chrono::milliseconds patience) {
  while (!produce() && !source_ended_) {
    if (!source_->ready(patience)) {
      return false;
    }
    read_source();
  }
  return true;
}

}  // namespace ttbulk::io
