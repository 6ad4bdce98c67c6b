#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ttbulk/target/target.hpp"

// What a router tells about its cluster. Any of it may be hidden from this user.
namespace ttbulk::target {

// crud should report a timeout itself, before the connection is given up.
inline constexpr double kShareOfTimeout = 0.8;

struct Router {
  // 0 if vshard's router is absent or hidden.
  std::uint32_t bucket_count = 0;
  bool has_crud = false;
  // Unset if crud could not describe the space; `crud_error` then says why.
  std::optional<schema::Space> space;
  std::string crud_error;
};

struct ReplicaSet {
  std::string id;
  // Of its master; empty while there is none.
  std::string uri;
  std::string instance_uuid;
  std::string instance_name;
};

[[nodiscard]] Router probe_router(iproto::Connection& connection, const std::string& space);
// Throws if crud could not describe the space.
[[nodiscard]] const schema::Space& require_crud_space(const Router& router,
                                                      iproto::Connection& connection,
                                                      const std::string& name);
// Throws iproto::RequestError if hidden.
[[nodiscard]] std::vector<ReplicaSet> ask_replica_sets(iproto::Connection& router);
// With the user's own credentials.
[[nodiscard]] iproto::Address master_address(const ReplicaSet& replica_set, const Options& options);
// An address that the router uses, such as localhost, may mean another instance from here.
void check_is_master_of(const ReplicaSet& replica_set, const iproto::Connection& instance,
                        std::string_view instance_name);
// For Sharding::owners; empty if hidden.
[[nodiscard]] std::vector<std::uint32_t> ask_bucket_owners(iproto::Connection& router,
                                                           std::uint32_t bucket_count);

// Settles the key and the function from the flags, or else from `ddl`, crud's sharding metadata of
// the space. Returns why buckets cannot be computed here, or nothing.
std::string choose_sharding(Sharding& sharding, const schema::Space& space, const Options& options,
                            std::optional<iproto::Node> ddl);

// A router holds no data, so its address identifies the cluster where nothing better is visible.
void identify_routers(base::Identity& identity, const iproto::Connection& router,
                      const Options& options);

}  // namespace ttbulk::target
