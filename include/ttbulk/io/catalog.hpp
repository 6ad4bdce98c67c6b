#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

namespace ttbulk::io {

class Version;

// The inputs of a run that are URLs. Everything else knows them only by names without secrets,
// which also stay the same when a URL is signed anew. Any thread may call.
class Catalog {
 public:
  // Returns the name for `url`. URLs that differ only in what is left out get "#2" and so on.
  std::string add(const std::string& url);

  // The URL as the user gave it, secrets and all. A name that was never added is its own URL.
  [[nodiscard]] std::string url_of(const std::string& name) const;

  // What the readers of an HTTP or S3 object have seen of it.
  [[nodiscard]] std::shared_ptr<Version> version_of(const std::string& name);

  // Unset until the object's server has said.
  [[nodiscard]] std::optional<std::uint64_t> size_of(const std::string& name);

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::string> urls_;
  std::map<std::string, std::shared_ptr<Version>> versions_;
};

}  // namespace ttbulk::io
