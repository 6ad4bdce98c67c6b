#include "ttbulk/target/staging.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "lua/move_rows.hpp"
#include "lua/staging.hpp"
#include "target/lua_chunk.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/schema/lua.hpp"

namespace ttbulk::target {
namespace {

using iproto::Answer;
using iproto::Node;
using iproto::pack_array;
using iproto::Packed;

// As in staging.lua.
constexpr std::string_view kRowsPrefix = "_ttbulk_rows_";

std::string pack_refusals(const std::vector<Refusal>& refusals) {
  base::Buffer out;
  base::Packer(out).pack_array(static_cast<std::uint32_t>(refusals.size()));
  for (const Refusal& refusal : refusals) {
    out.append(pack_array(refusal.signature, refusal.code, refusal.reason));
  }
  return std::string(out.view());
}

// Passes for the real space, and writes to the staging one.
class StagingTarget : public Target {
 public:
  // `rearm` renews what a master forgets when it restarts.
  StagingTarget(iproto::Loop& loop, Options options, Target* real, std::function<void()> rearm)
      : options_(std::move(options)),
        staged_(open_target(loop, options_)),
        real_(real),
        rearm_(std::move(rearm)) {
    description_ = (real_ != nullptr ? *real_ : *staged_).description();
    description_.space.name = options_.space.substr(kRowsPrefix.size());
    description_.rewrites = base::Rewrites::nothing;
  }

  [[nodiscard]] std::size_t lanes() const override { return staged_->lanes(); }
  [[nodiscard]] std::size_t lane_of(std::uint32_t bucket) const override {
    return staged_->lane_of(bucket);
  }

  void write(std::size_t lane, Rows rows, std::function<void(Outcome)> done) override {
    staged_->write(lane, rows, [done = std::move(done)](Outcome outcome) {
      for (Verdict& verdict : outcome.verdicts) {
        if (const auto prefix = verdict.reason.find(kRowsPrefix); prefix != std::string::npos) {
          verdict.reason.erase(prefix, kRowsPrefix.size());
        }
      }
      done(std::move(outcome));
    });
  }

  void recover() override {
    rearm_();
    staged_->recover();
    if (real_ != nullptr) {
      real_->recover();
    }
  }

  std::vector<Finding> look_up(Rows rows) override { return staged_->look_up(rows); }

  base::KeyBlock reserve_keys(std::uint64_t count, std::optional<std::int64_t> floor) override {
    return (real_ != nullptr ? *real_ : *staged_).reserve_keys(count, floor);
  }

 private:
  Options options_;
  std::unique_ptr<Target> staged_;
  Target* real_;
  std::function<void()> rearm_;
};

std::string client_obstacle(const Description& real) {
  if (real.through_lua) {
    return "rows must go straight to the storages, and " + real.reason;
  }
  if (!real.can_read) {
    return "this user may not read it";
  }
  if (real.space.sequence_field && !real.can_reserve_keys) {
    return "keys cannot be reserved from its sequence, which cycles, descends or is hidden";
  }
  return {};
}

}  // namespace

std::vector<Answer> Staging::call(std::string_view function, const std::string& arguments) {
  const std::string mover = lua_chunk(lua::move_rows, lua_blame());
  const std::string module = "return " + lua_chunk(lua::staging, "..., " + mover);
  return masters_.call(module, function, arguments);
}

Staging::State Staging::state() {
  State state;
  bool unlabelled = false;
  for (const Answer& answer : call("state", pack_array(options_.space))) {
    const Node own = answer.data().at(0);
    const std::string_view id = own.get("id").text();
    state.exists = state.exists || own.get("exists").is_true();
    state.begun = state.begun || own.get("begun").is_true();
    state.id = id.empty() ? state.id : id;
    unlabelled = unlabelled || (own.get("exists").is_true() && id.empty());
  }
  id_ = state.id;
  return unlabelled ? State{.exists = true} : state;
}

std::unique_ptr<Target> Staging::open(iproto::Loop& loop, const Plan& plan, Target* real,
                                      const std::vector<Refusal>& refused) {
  const auto refuse_for = [&](std::string_view obstacle) {
    if (!obstacle.empty()) {
      throw base::Error(fmt::format("space {} cannot be loaded atomically: {}",
                                    base::quoted(options_.space), obstacle));
    }
  };
  id_ = masters_.run_id();
  const std::string packed_plan = iproto::pack_map(
      "id", id_, "clear", plan.clear, "replace", options_.replace, "sharded", masters_.sharded(),
      "is_new", plan.is_new, "script", plan.design ? schema::creation_lua(*plan.design) : "",
      "vinyl", plan.design && plan.design->vinyl, "rows", plan.rows / masters_.size(), "bytes",
      plan.bytes / masters_.size());
  refuse_for(real != nullptr ? client_obstacle(real->description()) : "");
  for (const Answer& answer : call("obstacle", pack_array(options_.space, Packed{packed_plan}))) {
    refuse_for(answer.data().at(0).text());
  }

  Options staged = options_;
  staged.space = std::string(kRowsPrefix) + options_.space;
  staged.route = masters_.sharded() ? "direct" : options_.route;
  std::string script;
  if (std::optional<schema::Space> design = plan.design) {
    design->name = staged.space;
    script = schema::creation_lua(*design);
  }
  const std::vector<Answer> created =
      call("create", pack_array(options_.space, Packed{packed_plan}, script));
  // crud's rules for the space are registered under its real name.
  if (const Node sharding = created.front().data().at(0); plan.design && masters_.sharded()) {
    for (const Node& field :
         (staged.sharding_key.empty() ? sharding.get("key") : Node()).elements()) {
      staged.sharding_key.emplace_back(field.text());
    }
    if (const std::string_view function = sharding.get("func").text();
        !function.empty() && staged.sharding_function.empty()) {
      refuse_for(parse_sharding_function(function) ? "" : "it has a custom sharding function");
      staged.sharding_function = function;
    }
  }

  const auto guard = [this,
                      arguments = pack_array(options_.space, id_, Packed{pack_refusals(refused)})] {
    call("guard", arguments);
  };
  guard();
  return std::make_unique<StagingTarget>(loop, std::move(staged), real, [this, guard] {
    masters_.recover();
    guard();
  });
}

void Staging::seal() { call("seal", pack_array(options_.space, id_)); }

std::vector<Refusal> Staging::step(bool rehearsal) {
  std::vector<Refusal> refusals;
  std::set<std::uint32_t> covered;
  bool unregistered = false;
  for (const Answer& answer : call("step", pack_array(options_.space, id_, rehearsal))) {
    const Node result = answer.data().at(0);
    for (const Node& refusal : result.get("refusals").elements()) {
      refusals.push_back({std::string(refusal.at(0).text()), refusal.at(1).require_uint32(),
                          std::string(refusal.at(2).text()), std::string(refusal.at(3).text())});
    }
    for (const Node& bucket : result.get("buckets").elements()) {
      covered.insert(bucket.require_uint32());
    }
    unregistered = unregistered || result.get("unregistered").is_true();
  }
  masters_.note_sharding(unregistered);
  if (refusals.empty() && covered.size() != masters_.bucket_count()) {
    throw iproto::RequestError(iproto::code::kLost, "buckets are on the move");
  }
  return refusals;
}

// The labels go first everywhere, so that what a kill leaves is never taken for half a step.
void Staging::remove() {
  call("unlabel", pack_array(options_.space));
  call("remove", pack_array(options_.space));
}

}  // namespace ttbulk::target
