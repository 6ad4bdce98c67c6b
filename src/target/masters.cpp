#include "ttbulk/target/masters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "lua/space_admin.hpp"
#include "target/describe.hpp"
#include "target/instance.hpp"
#include "target/lua_chunk.hpp"
#include "target/routes.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/schema/lua.hpp"

namespace ttbulk::target {
namespace {

using iproto::Answer;
using iproto::pack_array;
using iproto::Request;

constexpr double kTimeoutsPerStep = 20;
constexpr std::uint32_t kTruncateSpace = 330;

std::string calling(std::string_view module, std::string_view function) {
  const std::string admin = lua_chunk(lua::space_admin, "");
  return fmt::format("return {}.{}(...)", module.empty() ? admin : lua_chunk(module, admin),
                     function);
}

bool any_true(const std::vector<Answer>& answers) {
  return std::ranges::any_of(answers,
                             [](const Answer& answer) { return answer.data().at(0).is_true(); });
}

}  // namespace

Masters::Masters(const Options& options) : options_(options), patient_(options) {
  patient_.timeout *= kTimeoutsPerStep;
  // The route is for the rows; a space is made on the storages in any case.
  patient_.route = "auto";
  std::random_device entropy;
  run_id_ = fmt::format("{:08x}{:08x}", entropy(), entropy());
  reconnect();
}

void Masters::recover() {
  if (masters_.empty() || std::ranges::any_of(masters_, [](const Master& master) {
        return !master.connection->is_open() || ask_ballot(*master.connection).read_only;
      })) {
    reconnect();
  }
}

void Masters::reconnect() {
  masters_.clear();
  routers_.clear();
  obstacle_.clear();
  Connections named(options_.addresses.size());
  target::reconnect(named, loop_, options_);
  const Entry entry = find_entry(first_open(named), options_);
  version_ = {first_open(named).greeting().major, first_open(named).greeting().minor};
  sharded_ = entry.router.has_value();
  if (sharded_) {
    bucket_count_ = entry.router->bucket_count;
    crud_has_space_ = entry.router->space.has_value();
    routers_ = std::move(named);
    obstacle_ = try_direct(patient_, *entry.router, "reach",
                           [&] { connect_storages(first_open(routers_)); });
  } else {
    const auto writable = std::ranges::find_if(named, [&](const auto& connection) {
      return connection && (options_.dry_run || !ask_ballot(*connection).read_only);
    });
    if (writable == named.end()) {
      throw_read_only(first_open(named));
    }
    const auto index = static_cast<std::size_t>(writable - named.begin());
    masters_.push_back({"", connect(loop_, options_.addresses[index], patient_)});
    obstacle_ = masters_.front().connection->ask(Request::eval("")).status.message;
  }
  if (claimed_ && !obstacle_.empty()) {
    throw iproto::RequestError(iproto::code::kLost, obstacle_);
  }
  if (claimed_) {
    claim();
  }
}

void Masters::connect_storages(iproto::Connection& router) {
  if (bucket_count_ == 0) {
    throw base::Error("this user cannot call vshard.router.bucket_count");
  }
  std::vector<ReplicaSet> replica_sets = ask_replica_sets(router);
  // Two runs that claim in one order cannot each get a part.
  std::ranges::sort(replica_sets, {}, &ReplicaSet::id);
  std::vector<Master> masters;
  for (const ReplicaSet& replica_set : replica_sets) {
    auto connection = connect(loop_, master_address(replica_set, options_), patient_);
    const Answer name = connection->ask(Request::eval("return box.info.name"));
    check_is_master_of(replica_set, *connection, name.checked().data().at(0).text());
    if (!options_.dry_run && ask_ballot(*connection).read_only) {
      throw_read_only(*connection);
    }
    version_ = std::min(version_, {connection->greeting().major, connection->greeting().minor});
    masters.push_back({replica_set.id, std::move(connection)});
  }
  masters_ = std::move(masters);
}

Masters::Presence Masters::find_space() {
  if (masters_.empty()) {
    return crud_has_space_ ? Presence::everywhere : Presence::nowhere;
  }
  const auto count = std::ranges::count_if(masters_, [&](const Master& master) {
    return describe_local_space(*master.connection, options_.space).has_value();
  });
  return count == 0                      ? Presence::nowhere
         : count == std::ssize(masters_) ? Presence::everywhere
                                         : Presence::in_part;
}

bool Masters::space_is_empty() {
  if (masters_.empty()) {
    const Answer length =
        first_open(routers_).ask(Request::call("crud.len", pack_array(options_.space)));
    return length.data().at(0).integer() == 0;
  }
  return std::ranges::all_of(masters_, [&](const Master& master) {
    const std::uint32_t space =
        require_local_space(*master.connection, options_.space, options_).id;
    const Answer first = master.connection->ask(Request::select_after(space, 0, pack_array(), 1));
    return first.status.code != iproto::code::kAccessDenied &&
           first.checked().data().at(0).is_nil();
  });
}

base::Vclocks Masters::vclocks() {
  base::Vclocks vclocks;
  for (const Master& master : masters_) {
    vclocks[master.replica_set] = ask_ballot(*master.connection).vclock.value_or(base::Vclock());
  }
  return vclocks;
}

std::vector<Answer> Masters::call(std::string_view module, std::string_view function,
                                  const std::string& arguments) {
  if (masters_.empty()) {
    throw iproto::RequestError(iproto::code::kLost, "no master is connected");
  }
  const Request request = Request::eval(calling(module, function), arguments);
  std::vector<Answer> answers(masters_.size());
  std::size_t unanswered = answers.size();
  for (std::size_t index = 0; index < answers.size(); ++index) {
    masters_[index].connection->send(request, [&, index](const iproto::Reply& reply) {
      answers[index] = Answer(reply);
      --unanswered;
    });
  }
  loop_.wait_until([&] { return unanswered == 0; });
  for (std::size_t index = 0; index < answers.size(); ++index) {
    if (const iproto::Reply& status = answers[index].status; !status.ok) {
      throw iproto::RequestError(status.code, sharded_ && !status.connection_failed()
                                                  ? fmt::format("{} (on {})", status.message,
                                                                masters_[index].connection->name())
                                                  : status.message);
    }
  }
  return answers;
}

void Masters::claim() {
  for (const Master& master : masters_) {
    const Answer holder = master.connection->ask(
        Request::eval(calling({}, "claim"), pack_array(options_.space, run_id_)));
    if (const std::string_view peer = holder.checked().data().at(0).text(); !peer.empty()) {
      const std::string message = fmt::format(
          "another run of ttbulk, connected to {} from {}, is at work on space {}; wait for it",
          master.connection->name(), peer, base::quoted(options_.space));
      masters_.clear();
      throw base::Error(message);
    }
  }
  claimed_ = true;
}

void Masters::create(const schema::Space& design) {
  std::string shape;
  for (const Answer& answer : call({}, "shape", pack_array(options_.space))) {
    shape = shape.empty() ? answer.data().at(0).text() : shape;
  }
  note_sharding(any_true(
      call({}, "create", pack_array(options_.space, schema::creation_lua(design), shape))));
  refresh_routers();
}

void Masters::replace(const schema::Space& design) {
  with_buckets_at_rest([&] {
    note_sharding(
        any_true(call({}, "replace", pack_array(options_.space, schema::creation_lua(design)))));
  });
  refresh_routers();
}

void Masters::truncate_through_crud() {
  const std::string arguments = pack_array(
      options_.space,
      iproto::Packed{iproto::pack_map("timeout", options_.timeout.count() * kShareOfTimeout)});
  const auto check = [&](const Answer& answer) {
    if (const iproto::Node error = answer.data().at(1); !error.is_nil()) {
      throw base::Error(fmt::format("crud cannot truncate space {}: {}",
                                    base::quoted(options_.space), error.get("err").text()));
    }
  };
  // With one storage down, crud would still empty the others.
  check(first_open(routers_).ask(Request::call("crud.len", arguments)));
  check(first_open(routers_).ask(Request::call("crud.truncate", arguments)).checked());
}

void Masters::truncate() {
  if (masters_.empty()) {
    truncate_through_crud();
    return;
  }
  with_buckets_at_rest([&] {
    for (const Master& master : masters_) {
      // This is all that space:truncate() does, and it needs no EVAL.
      const std::string row =
          pack_array(require_local_space(*master.connection, options_.space, options_).id, 1);
      master.connection->ask(Request::write(true, kTruncateSpace, row)).checked();
    }
  });
}

// Each master's buckets; unset while any is on its way.
std::optional<std::vector<std::vector<std::uint32_t>>> Masters::bucket_map() {
  std::vector<std::vector<std::uint32_t>> map;
  std::size_t total = 0;
  for (const Answer& answer : call({}, "buckets", pack_array())) {
    std::vector<std::uint32_t>& buckets = map.emplace_back();
    for (const iproto::Node& bucket : answer.data().at(0).elements()) {
      buckets.push_back(bucket.require_uint32());
    }
    total += buckets.size();
  }
  return total == bucket_count_ ? std::optional(map) : std::nullopt;
}

// A bucket that moves meanwhile could carry old rows to a master that is already emptied.
void Masters::with_buckets_at_rest(const std::function<void()>& work) {
  if (!sharded_) {
    work();
    return;
  }
  const auto before = bucket_map();
  if (before) {
    work();
  }
  if (!before || bucket_map() != before) {
    throw iproto::RequestError(iproto::code::kLost, "buckets are on the move");
  }
}

void Masters::refresh_routers() {
  for (const auto& router : routers_) {
    if (router && router->is_open()) {
      static_cast<void>(probe_router(*router, options_.space));
    }
  }
}

void Masters::note_sharding(bool unregistered) const {
  if (unregistered) {
    base::notice(fmt::format(
        "the sharding key registered for space {} does not fit its new fields, so it is sharded "
        "by its primary key",
        base::quoted(options_.space)));
  }
}

}  // namespace ttbulk::target
