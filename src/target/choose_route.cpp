#include <fmt/core.h>

#include <algorithm>
#include <exception>

#include "target/describe.hpp"
#include "target/instance.hpp"
#include "target/routes.hpp"
#include "ttbulk/base/log.hpp"

namespace ttbulk::target {
namespace {

bool has_bucket_index(const schema::Space& space) {
  return std::ranges::contains(space.indexes, "bucket_id", &schema::Index::name);
}

}  // namespace

void reconnect(Connections& connections, iproto::Loop& loop, const Options& options) {
  std::exception_ptr failure;
  bool any_open = false;
  for (std::size_t index = 0; index < connections.size(); ++index) {
    try {
      if (!connections[index] || !connections[index]->is_open()) {
        connections[index] = connect(loop, options.addresses[index], options);
      }
      any_open = true;
    } catch (const iproto::RequestError& error) {
      if (request_trouble(error.code(), error.what()).remedy == Trouble::Remedy::stop) {
        throw;
      }
      base::detail(error.what());
      failure = std::current_exception();
    }
  }
  if (!any_open) {
    std::rethrow_exception(failure);
  }
}

iproto::Connection& first_open(const Connections& connections) {
  const auto rank = [](const auto& connection) {
    return !connection ? 2 : connection->is_open() ? 0 : 1;
  };
  return **std::ranges::min_element(connections, {}, rank);
}

Entry find_entry(iproto::Connection& connection, const Options& options) {
  if (options.route == "box") {
    return {.reason = "--route=box was given"};
  }
  const Router router = probe_router(connection, options.space);
  const bool is_router = router.has_crud || router.bucket_count != 0;
  if (options.route != "auto") {
    if (!is_router) {
      throw base::Error(
          fmt::format("--route={} needs a router, and {} is none, or this user may not call it: {}",
                      options.route, connection.name(), router.crud_error));
    }
    return {router};
  }
  if (is_router) {
    // A router may keep spaces of its own.
    const auto local = describe_local_space(connection, options.space);
    if (local && !has_bucket_index(*local)) {
      return {.reason = "the space is on this instance, and not sharded"};
    }
    return {router};
  }
  if (describe_local_space(connection, "_bucket")) {
    throw base::Error(
        fmt::format("{} is a vshard storage: give the address of a router, or --route=box to use "
                    "this storage alone",
                    connection.name()));
  }
  return {.reason = "a plain instance"};
}

std::string try_direct(const Options& options, const Router& router, std::string_view purpose,
                       const std::function<void()>& open) {
  if (options.route == "crud") {
    return "--route=crud was given";
  }
  try {
    open();
    return {};
  } catch (const base::Interrupted&) {
    throw;
  } catch (const base::Error& obstacle) {
    if (options.route == "direct" || !router.has_crud) {
      throw base::Error(fmt::format(
          "cannot {} the storages{}: {}", purpose,
          options.route == "direct" ? "" : ", and this user cannot call crud", obstacle.what()));
    }
    return obstacle.what();
  }
}

std::unique_ptr<Target> open_target(iproto::Loop& loop, const Options& options) {
  Connections connections(options.addresses.size());
  reconnect(connections, loop, options);
  Entry entry = find_entry(first_open(connections), options);
  if (!entry.router) {
    return open_box_route(loop, options, std::move(connections), std::move(entry.reason));
  }
  const Router& router = *entry.router;
  std::unique_ptr<Target> direct;
  std::string reason = try_direct(options, router, "write straight to", [&] {
    direct = open_direct_route(loop, options, connections, router);
  });
  return direct ? std::move(direct)
                : open_crud_route(loop, options, std::move(connections), router, std::move(reason));
}

}  // namespace ttbulk::target
