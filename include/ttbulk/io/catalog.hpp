#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

namespace ttbulk::io {

class Session;

// The inputs of a run that are URLs. Everything else knows them only by names without secrets,
// which also stay the same when a URL is signed anew. Any thread may call.
class Catalog {
 public:
  // Returns the name for `url`. URLs that differ only in what is left out get "#2" and so on.
  std::string add(const std::string& url);

  // The URL as the user gave it, secrets and all. A name that was never added is its own URL.
  [[nodiscard]] std::string url_of(const std::string& name) const;

  void note_size(const std::string& name, std::uint64_t size);
  // Unset until the source has said.
  [[nodiscard]] std::optional<std::uint64_t> size_of(const std::string& name) const;

  // What the run's HTTP requests share. Only a build with HTTP has this.
  [[nodiscard]] Session& session();

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::string> urls_;
  std::map<std::string, std::uint64_t> sizes_;
  std::shared_ptr<Session> session_;
};

}  // namespace ttbulk::io
