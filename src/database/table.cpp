#include "ttbulk/database/table.hpp"

#include <utility>

#include "database/postgres/open.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/database/mysql_dump/dump.hpp"
#include "ttbulk/io/url.hpp"

namespace ttbulk::database {

void Rejections::add(std::uint64_t row, std::string reason) {
  const std::scoped_lock lock(mutex_);
  if (entries_.empty() || entries_.back().row != row) {
    entries_.push_back({row, std::move(reason)});
  }
}

std::vector<Rejections::Entry> Rejections::take_through(std::uint64_t row) {
  const std::scoped_lock lock(mutex_);
  std::vector<Entry> taken;
  for (; !entries_.empty() && entries_.front().row <= row; entries_.pop_front()) {
    taken.push_back(std::move(entries_.front()));
  }
  return taken;
}

Table open_table(const std::string& name, [[maybe_unused]] const Options& options,
                 [[maybe_unused]] std::atomic<std::uint64_t>& done,
                 [[maybe_unused]] const std::stop_token& stop) {
  if (io::scheme_of(name) == io::Scheme::postgres) {
#if TTBULK_POSTGRES
    return postgres::open(name, options, done, stop);
#else
    throw base::Error("this build has no PostgreSQL source; build it with -DTTBULK_POSTGRES=ON");
#endif
  }
#if TTBULK_MYSQL_DUMP
  return mysql_dump::open_dump(name, options, done, stop);
#else
  throw base::Error(mysql_dump::kNotBuilt);
#endif
}

}  // namespace ttbulk::database
