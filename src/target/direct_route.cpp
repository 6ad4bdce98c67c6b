#include <fmt/core.h>

#include <algorithm>

#include "lua/inspect_storage.hpp"
#include "target/describe.hpp"
#include "target/instance.hpp"
#include "target/routes.hpp"

namespace ttbulk::target {
namespace {

using iproto::Request;

// Writes to each replica set's master, a lane apiece. The router only says where they are.
class DirectRoute : public Target {
 public:
  DirectRoute(iproto::Loop& loop, const Options& options, Connections& routers,
              const Router& router)
      : loop_(loop),
        options_(options),
        read_ddl_(router.has_crud),
        lane_of_(std::size_t{router.bucket_count} + 1) {
    if (router.bucket_count == 0) {
      throw base::Error("this user cannot call vshard.router.bucket_count");
    }
    connect_masters(ask_replica_sets(first_open(routers)));
    if (lanes_.empty()) {
      throw base::Error("the router knows no replica set");
    }
    const iproto::Answer inspection = find_buckets();
    for (const Lane& lane : lanes_) {
      lane.master->describe(description_);
      description_.identity.replica_sets.insert(lane.replica_set.id);
    }
    if (!make_sharded(description_.space)) {
      throw base::Error("the space has no bucket_id");
    }
    description_.can_reserve_keys = false;
    identify_routers(description_.identity, first_open(routers), options);

    Sharding& sharding = description_.sharding.emplace();
    sharding.bucket_count = router.bucket_count;
    sharding.owners = owners_;
    const std::string obstacle =
        choose_sharding(sharding, description_.space, options,
                        router.has_crud ? std::optional(inspection.data().at(0)) : std::nullopt);
    // Without crud there is no other way in, and rows may bring their own bucket ids.
    if (!obstacle.empty() && router.has_crud && options.route != "direct") {
      throw base::Error(obstacle);
    }
    description_.route = "direct";
    description_.reason = fmt::format(
        "the {} this user", lanes_.size() == 1 ? "cluster's master accepts"
                                               : fmt::format("{} masters accept", lanes_.size()));
    routers_ = std::move(routers);
  }

  [[nodiscard]] std::size_t lanes() const override { return lanes_.size(); }
  [[nodiscard]] std::size_t lane_of(std::uint32_t bucket) const override {
    return lane_of_[bucket];
  }

  void write(std::size_t lane, Rows rows, std::function<void(Outcome)> done) override {
    lanes_[lane].master->write(rows, true, std::move(done));
  }

  void recover() override {
    reconnect(routers_, loop_, options_);
    connect_masters(ask_replica_sets(first_open(routers_)));
    find_buckets();
  }

  std::vector<Finding> look_up(Rows rows) override {
    std::vector<Finding> findings(rows.size(), Finding::unclear);
    const std::vector<std::uint32_t> asked = owners_;
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      std::vector<base::Row*> share;
      std::vector<std::size_t> places;
      for (std::size_t index = 0; index < rows.size(); ++index) {
        if (asked[rows[index]->bucket] == lane) {
          share.push_back(rows[index]);
          places.push_back(index);
        }
      }
      const std::vector<Finding> found = lanes_[lane].master->look_up(share);
      for (std::size_t index = 0; index < found.size(); ++index) {
        findings[places[index]] = found[index];
      }
    }
    // An answer counts only from a storage that owned the bucket both before and after it.
    find_buckets();
    for (std::size_t index = 0; index < rows.size(); ++index) {
      if (owners_[rows[index]->bucket] != asked[rows[index]->bucket]) {
        findings[index] = Finding::unclear;
      }
    }
    return findings;
  }

 private:
  struct Lane {
    ReplicaSet replica_set;
    std::unique_ptr<Instance> master;
  };

  void connect_masters(const std::vector<ReplicaSet>& replica_sets) {
    std::erase_if(lanes_, [&](const Lane& lane) {
      return !lane.master->connection().is_open() ||
             std::ranges::none_of(replica_sets, [&](const ReplicaSet& current) {
               return current.id == lane.replica_set.id && current.uri == lane.replica_set.uri;
             });
    });
    for (const ReplicaSet& replica_set : replica_sets) {
      if (std::ranges::none_of(
              lanes_, [&](const Lane& lane) { return lane.replica_set.id == replica_set.id; })) {
        lanes_.push_back({replica_set, connect_master(replica_set)});
      }
    }
    for (std::size_t lane = 0; !options_.dry_run && lane < lanes_.size(); ++lane) {
      lanes_[lane].master->check_master();
    }
  }

  std::unique_ptr<Instance> connect_master(const ReplicaSet& replica_set) {
    const iproto::Address address = master_address(replica_set, options_);
    auto master = std::make_unique<Instance>(connect(loop_, address, options_), options_,
                                             acknowledged_, replica_set.id);
    if (!master->can_eval()) {
      throw base::Error(fmt::format("this user may not EVAL on the storage {}", address.text()));
    }
    check_is_master_of(replica_set, master->connection(), master->fact("name").text());
    return master;
  }

  // Asks the storages, since the router's map is only a cache. Returns the last one's answer.
  iproto::Answer find_buckets() {
    owners_.assign(lane_of_.size(), Sharding::kUnknownOwner);
    iproto::Answer answer;
    for (std::uint32_t lane = 0; lane < lanes_.size(); ++lane) {
      answer = lanes_[lane].master->connection().ask(
          Request::eval(lua::inspect_storage, iproto::pack_array(options_.space, read_ddl_)));
      // vshard raises a plain Lua error while a restarted storage is not yet configured.
      if (answer.status.code == iproto::code::kLuaError) {
        throw iproto::RequestError(iproto::code::kLost, answer.status.message);
      }
      for (const iproto::Node& bucket : answer.checked().data().at(0).get("buckets").elements()) {
        if (bucket.require_uint32() < owners_.size()) {
          owners_[bucket.require_uint32()] = lane;
        }
      }
    }
    // A bucket in transit has no owner. Its rows go to any lane, to be refused and tried again.
    std::ranges::replace_copy(owners_, lane_of_.begin(), Sharding::kUnknownOwner, 0U);
    return answer;
  }

  iproto::Loop& loop_;
  const Options& options_;
  bool read_ddl_;
  Connections routers_;
  std::vector<Lane> lanes_;
  std::vector<std::uint32_t> owners_;
  std::vector<std::uint32_t> lane_of_;
};

}  // namespace

std::unique_ptr<Target> open_direct_route(iproto::Loop& loop, const Options& options,
                                          Connections& routers, const Router& router) {
  return std::make_unique<DirectRoute>(loop, options, routers, router);
}

}  // namespace ttbulk::target
