#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace ttbulk::io {

// What has been seen of one object, so that every request for it can be held to the same bytes.
// Each admit call adds what it is given, and is false if that contradicts what was seen before.
// Any thread may call.
class Version {
 public:
  // A strong ETag or date, or empty for none. Only the first answer's is kept.
  [[nodiscard]] bool admit_validator(const std::string& validator);
  [[nodiscard]] bool admit_size(std::uint64_t size);
  // The digest of the first `offset` bytes.
  [[nodiscard]] bool admit_mark(std::uint64_t offset, std::uint64_t digest);

  // Whether a part of the object can be known for a part of this version.
  [[nodiscard]] bool allows_ranges() const;
  [[nodiscard]] std::optional<std::uint64_t> size() const;
  [[nodiscard]] std::optional<std::uint64_t> mark_after(std::uint64_t offset) const;

 private:
  mutable std::mutex mutex_;
  std::optional<std::string> validator_;
  std::optional<std::uint64_t> size_;
  std::map<std::uint64_t, std::uint64_t> marks_;
};

}  // namespace ttbulk::io
