#include "io/http/session.hpp"

#include "ttbulk/base/error.hpp"
#include "ttbulk/io/catalog.hpp"

namespace ttbulk::io {

Session& Catalog::session() {
  const std::lock_guard lock(mutex_);
  if (!session_) {
    session_ = std::make_shared<Session>();
  }
  return *session_;
}

Session::Session() {
  if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
    throw base::Error("cannot start libcurl");
  }
}

Session::Pool Session::borrow_pool() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) {
    return {curl_multi_init(), curl_multi_cleanup};
  }
  Pool pool = std::move(idle_.back());
  idle_.pop_back();
  return pool;
}

void Session::return_pool(Pool pool) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(pool));
}

Version& Session::version_of(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return versions_[name];
}

std::string Session::region_of(const std::string& bucket) {
  const std::lock_guard lock(mutex_);
  return regions_[bucket];
}

void Session::note_region(const std::string& bucket, const std::string& region) {
  const std::lock_guard lock(mutex_);
  regions_[bucket] = region;
}

}  // namespace ttbulk::io
