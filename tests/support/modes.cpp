#include "support/modes.hpp"

#include <fmt/core.h>

namespace ttbulk::test {

Edition::Edition(long first, long last, std::string_view value) : rows(last - first + 1) {
  for (long id = first; id <= last; ++id) {
    csv += fmt::format("{},{}\n", id, value);
    stored.push_back(fmt::format("[{},\"{}\"]", id, value));
  }
}

std::vector<Route> eval_routes() { return routes({Route::box, Route::direct}); }

long staging_spaces(Deployment& servers, std::string_view space) {
  return servers.sum(
      fmt::format("return (box.space['_ttbulk_rows_' .. {0}] and 1 or 0) + "
                  "(box.space['_ttbulk_marks_' .. {0}] and 1 or 0)",
                  lua_string(space)));
}

void move_buckets(Deployment& servers, std::size_t from, std::size_t to, int count) {
  const std::string destination =
      servers.master(to).eval("return (box.info.replicaset or box.info.cluster).uuid");
  servers.master(from).eval(fmt::format(R"(
    local buckets = vshard.storage.buckets_discovery()
    for number = 1, {} do
      local sent, why = vshard.storage.bucket_send(buckets[number], '{}', {{timeout = 60}})
      assert(sent, tostring(why))
    end)",
                                        count, destination));
}

void await_garbage_collection(Deployment& servers, std::string_view space) {
  wait_until("moved buckets are collected", [&] {
    servers.on_masters("if box.space._bucket then vshard.storage.garbage_collector_wakeup() end");
    return servers.misplaced_rows(space) == 0;
  });
}

}  // namespace ttbulk::test
