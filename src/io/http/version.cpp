#include "io/http/version.hpp"

namespace ttbulk::io {

bool Version::admit_validator(const std::string& validator) {
  const std::lock_guard lock(mutex_);
  validator_ = validator_.value_or(validator);
  return validator_->empty() || validator_ == validator;
}

bool Version::admit_size(std::uint64_t size) {
  const std::lock_guard lock(mutex_);
  size_ = size_.value_or(size);
  return size_ == size && marks_.upper_bound(size) == marks_.end();
}

bool Version::admit_mark(std::uint64_t offset, std::uint64_t digest) {
  const std::lock_guard lock(mutex_);
  return marks_.try_emplace(offset, digest).first->second == digest;
}

bool Version::allows_ranges() const {
  const std::lock_guard lock(mutex_);
  return validator_ && !validator_->empty() && size_;
}

std::optional<std::uint64_t> Version::size() const {
  const std::lock_guard lock(mutex_);
  return size_;
}

std::optional<std::uint64_t> Version::mark_after(std::uint64_t offset) const {
  const std::lock_guard lock(mutex_);
  const auto next = marks_.upper_bound(offset);
  return next == marks_.end() ? std::nullopt : std::optional(next->first);
}

}  // namespace ttbulk::io
