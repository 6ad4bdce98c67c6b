#pragma once

#include <memory>
#include <string>
#include <vector>

#include "target/router.hpp"
#include "ttbulk/target/target.hpp"

namespace ttbulk::target {

// One for each of Options::addresses; null where it could not be reached.
using Connections = std::vector<std::unique_ptr<iproto::Connection>>;

// Replaces those that are closed or null. Throws unless at least one is open afterwards.
void reconnect(Connections& connections, iproto::Loop& loop, const Options& options);
[[nodiscard]] iproto::Connection& first_open(const Connections& connections);

// Where the space is, as seen from the instance that the user named.
struct Entry {
  // Set if it is sharded behind this router.
  std::optional<Router> router;
  // Otherwise, why the instance itself is taken.
  std::string reason;
};
[[nodiscard]] Entry find_entry(iproto::Connection& connection, const Options& options);

// Runs `open` unless --route forbids it. If that fails and crud will do, returns why.
[[nodiscard]] std::string try_direct(const Options& options, const Router& router,
                                     std::string_view purpose, const std::function<void()>& open);

[[nodiscard]] std::unique_ptr<Target> open_box_route(iproto::Loop& loop, const Options& options,
                                                     Connections connections, std::string reason);
[[nodiscard]] std::unique_ptr<Target> open_crud_route(iproto::Loop& loop, const Options& options,
                                                      Connections routers, const Router& router,
                                                      std::string reason);
// Throws a base::Error that says why not, and then leaves `routers` as they were.
[[nodiscard]] std::unique_ptr<Target> open_direct_route(iproto::Loop& loop, const Options& options,
                                                        Connections& routers, const Router& router);

}  // namespace ttbulk::target
