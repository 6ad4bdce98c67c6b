#include <fmt/core.h>

#include "target/instance.hpp"
#include "target/routes.hpp"

namespace ttbulk::target {
namespace {

// A plain instance, or whichever of several is writable.
class BoxRoute : public Target {
 public:
  BoxRoute(iproto::Loop& loop, const Options& options, Connections connections, std::string reason)
      : loop_(loop), options_(options) {
    for (const auto& connection : connections) {
      if (connection) {
        description_.identity.instances.insert(connection->greeting().instance_uuid);
      }
    }
    for (std::size_t index = 0; connections.size() > 1 && index < connections.size(); ++index) {
      description_.identity.addresses.insert(options.addresses[index].text());
    }
    pick_master(connections);
    master_->describe(description_);
    if (options.rollback_on_error && !master_->can_eval()) {
      throw base::Error(
          "--rollback-on-error needs transactions, and so a user who may execute the universe");
    }
    description_.route = "box";
    description_.reason =
        std::move(reason) +
        (master_->can_eval() ? "" : "; a request per row, as this user may not EVAL");
  }

  void write(std::size_t /*lane*/, Rows rows, std::function<void(Outcome)> done) override {
    master_->write(rows, false, std::move(done));
  }

  void recover() override {
    if (!master_->connection().is_open() || ask_ballot(master_->connection()).read_only) {
      Connections connections(options_.addresses.size());
      reconnect(connections, loop_, options_);
      pick_master(connections);
    }
    const std::string replica_set(master_->fact("replica_set").text());
    if (master_->can_eval() && !description_.identity.replica_sets.contains(replica_set)) {
      throw base::Error(
          fmt::format("{} now belongs to another replica set", master_->connection().name()));
    }
    master_->check_master();
  }

  std::vector<Finding> look_up(Rows rows) override { return master_->look_up(rows); }

  base::KeyBlock reserve_keys(std::uint64_t count, std::optional<std::int64_t> floor) override {
    return master_->reserve_keys(count, floor);
  }

 private:
  void pick_master(Connections& connections) {
    for (auto& connection : connections) {
      if (connection && (options_.dry_run || !ask_ballot(*connection).read_only)) {
        master_ = std::make_unique<Instance>(std::move(connection), options_, acknowledged_, "");
        return;
      }
    }
    throw_read_only(first_open(connections));
  }

  iproto::Loop& loop_;
  const Options& options_;
  std::unique_ptr<Instance> master_;
};

}  // namespace

std::unique_ptr<Target> open_box_route(iproto::Loop& loop, const Options& options,
                                       Connections connections, std::string reason) {
  return std::make_unique<BoxRoute>(loop, options, std::move(connections), std::move(reason));
}

}  // namespace ttbulk::target
