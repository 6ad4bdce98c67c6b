#pragma once

#include <curl/curl.h>

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "io/http/version.hpp"

namespace ttbulk::io {

// What the requests of a run share. Any thread may call.
class Session {
 public:
  // Holds the connections that libcurl keeps open, for one request at a time.
  using Pool = std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)>;

  Session();

  [[nodiscard]] Pool borrow_pool();
  void return_pool(Pool pool);

  [[nodiscard]] Version& version_of(const std::string& name);

  // Empty unless S3 has corrected the configured one.
  [[nodiscard]] std::string region_of(const std::string& bucket);
  void note_region(const std::string& bucket, const std::string& region);

  // Until a server has answered, one that cannot be reached is a mistake and not an outage.
  std::atomic<bool> answered = false;

 private:
  std::mutex mutex_;
  std::vector<Pool> idle_;
  std::map<std::string, Version> versions_;
  std::map<std::string, std::string> regions_;
};

}  // namespace ttbulk::io
