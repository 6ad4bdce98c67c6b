#include <fmt/core.h>

#include <algorithm>

#include "target/crud_reply.hpp"
#include "target/describe.hpp"
#include "target/instance.hpp"
#include "target/routes.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/target/tuple.hpp"

namespace ttbulk::target {
namespace {

using iproto::Answer;
using iproto::Node;
using iproto::pack_array;
using iproto::pack_map;
using iproto::Packed;
using iproto::Request;

constexpr std::size_t kBatchRows = 400;
constexpr std::size_t kDepth = 6;
constexpr iproto::Seconds kBatchTime{0.002};

// crud's batch calls, spread over the routers that are up.
class CrudRoute : public Target {
 public:
  CrudRoute(iproto::Loop& loop, const Options& options, Connections routers, const Router& router,
            std::string reason)
      : loop_(loop),
        options_(options),
        routers_(std::move(routers)),
        function_(options.replace ? "crud.replace_many" : "crud.insert_many"),
        timeout_(options.timeout.count() * kShareOfTimeout) {
    iproto::Connection& connection = first_open(routers_);
    description_.space = require_crud_space(router, connection, options.space);
    description_.route = "crud";
    description_.reason = std::move(reason);
    description_.through_lua = true;
    const auto on_the_wire = static_cast<std::size_t>(connection.round_trip() / kBatchTime);
    description_.pace = {kBatchRows, (kDepth + on_the_wire) * routers_.size(), false,
                         !options.replace && !options.rollback_on_error};
    identify(connection);
    if (make_sharded(description_.space)) {
      learn_sharding(connection, router.bucket_count);
    }
    description_.can_read =
        connection.ask(Request::call("crud.get")).status.code == iproto::code::kLuaError;

    // An empty batch writes nothing, and an unknown option fails it first.
    echoing_ = pack_map("timeout", timeout_, "rollback_on_error", options.rollback_on_error);
    silent_ = pack_map("timeout", timeout_, "noreturn", true);
    const Answer probe = connection.ask(
        Request::call(function_, pack_array(options.space, Packed{pack_array()}, Packed{silent_})));
    if (probe.status.code != iproto::code::kLuaError && !options.dry_run) {
      probe.checked();
    }
    // With `noreturn`, crud keeps quiet about the rows that it rolled back.
    if (!probe.status.ok || options.rollback_on_error) {
      silent_ = echoing_;
    }
  }

  void write(std::size_t /*lane*/, Rows rows, std::function<void(Outcome)> done) override {
    arguments_.clear();
    base::Packer(arguments_).pack_array(3);
    base::pack_string(arguments_, options_.space);
    base::Packer(arguments_).pack_array(static_cast<std::uint32_t>(rows.size()));
    for (const base::Row* row : rows) {
      arguments_.append(row->tuple);
    }
    // The first rows come back, which shows whether a trigger rewrites them.
    arguments_.append(stored_any_ ? silent_ : echoing_);
    next_router().send(Request::call(function_, arguments_.view()),
                       [this, rows, done = std::move(done)](const iproto::Reply& reply) {
                         Outcome outcome = read_crud_reply(description_, rows, reply);
                         stored_any_ = stored_any_ || (outcome.others == Verdict::Kind::stored &&
                                                       outcome.verdicts.size() < rows.size());
                         done(std::move(outcome));
                       });
  }

  void recover() override { reconnect(routers_, loop_, options_); }

  std::vector<Finding> look_up(Rows rows) override {
    std::vector<Finding> findings(rows.size(), Finding::hidden);
    if (!description_.can_read) {
      return findings;
    }
    std::string arguments;
    const auto request = [&](std::size_t index) {
      const base::Row& row = *rows[index];
      // A replica may lag, so ask the master.
      const std::string settings =
          row.bucket == 0 ? pack_map("mode", "write", "timeout", timeout_)
                          : pack_map("mode", "write", "timeout", timeout_, "bucket_id", row.bucket);
      arguments = pack_array(options_.space, Packed{primary_key(description_.space, row.tuple)},
                             Packed{settings});
      return Request::call("crud.get", arguments);
    };
    next_router().ask_each(rows.size(), request, [&](std::size_t index, const Answer& answer) {
      const Node error = answer.data().at(1);
      if (answer.status.ok && error.is_nil()) {
        findings[index] =
            finding_of(description_.space, *rows[index], answer.data().at(0).get("rows").at(0));
      } else if (answer.status.ok && crud_trouble(error).remedy != Trouble::Remedy::stop &&
                 error.get("class_name").text() != "ShardingKeyError") {
        findings[index] = Finding::unclear;
        base::detail(error.get("err").text());
      } else if (answer.status.code == iproto::code::kNoFunction) {
        findings[index] = Finding::unclear;  // It was there before, so the router is starting.
      }
    });
    return findings;
  }

 private:
  void identify(iproto::Connection& router) {
    identify_routers(description_.identity, router, options_);
    try {
      for (const ReplicaSet& replica_set : ask_replica_sets(router)) {
        description_.identity.replica_sets.insert(replica_set.id);
      }
    } catch (const iproto::RequestError& error) {
      base::detail(error.what());
    }
  }

  // Buckets computed here spare the router its most costly step, and let given ones be checked.
  void learn_sharding(iproto::Connection& router, std::uint32_t bucket_count) {
    Sharding& sharding = description_.sharding.emplace();
    sharding.bucket_count = bucket_count;
    if (bucket_count != 0) {
      sharding.owners = ask_bucket_owners(router, bucket_count);
    }
    const Answer ddl = router.ask(Request::call(
        "vshard.router.callro", pack_array(1, "_crud.fetch_on_storage", Packed{pack_array()})));
    const bool known = ddl.status.ok && ddl.data().at(1).is_nil();
    const std::string obstacle =
        choose_sharding(sharding, description_.space, options_,
                        known ? std::optional(ddl.data().at(0).get(options_.space)) : std::nullopt);
    if (!obstacle.empty()) {
      if (!options_.sharding_key.empty() || !options_.sharding_function.empty()) {
        throw base::Error("--sharding-key and --sharding-func cannot be applied: " + obstacle);
      }
      base::detail("the router computes bucket ids: " + obstacle);
    }
  }

  // With none open, any closed one fails the request as it should.
  iproto::Connection& next_router() {
    for (std::size_t tried = 0; tried < routers_.size(); ++tried) {
      const auto& router = routers_[turn_++ % routers_.size()];
      if (router && router->is_open()) {
        return *router;
      }
    }
    return first_open(routers_);
  }

  iproto::Loop& loop_;
  const Options& options_;
  Connections routers_;
  std::size_t turn_ = 0;
  std::string_view function_;
  double timeout_;
  // crud's options, with and without the stored rows in the reply.
  std::string echoing_;
  std::string silent_;
  bool stored_any_ = false;
  base::Buffer arguments_;
};

}  // namespace

std::unique_ptr<Target> open_crud_route(iproto::Loop& loop, const Options& options,
                                        Connections routers, const Router& router,
                                        std::string reason) {
  return std::make_unique<CrudRoute>(loop, options, std::move(routers), router, std::move(reason));
}

}  // namespace ttbulk::target
