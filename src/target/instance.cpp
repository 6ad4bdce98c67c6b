#include "target/instance.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lua/install_writer.hpp"
#include "lua/reserve_keys.hpp"
#include "target/describe.hpp"
#include "target/lua_chunk.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/base/nearest.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/target/tuple.hpp"

namespace ttbulk::target {
namespace {

using iproto::Node;
using iproto::pack_array;
using iproto::Packed;
using iproto::Reply;
using iproto::Request;

// A row takes about this long of the server's only transaction thread, while its other clients
// wait for the whole batch.
constexpr iproto::Seconds kRowTime{1e-6};
constexpr iproto::Seconds kPipelinedRowTime{2.5e-6};

struct Load {
  std::size_t batch_rows;
  // Batches at the server.
  std::size_t depth;
};
// Enough to keep a memtx instance busy through the client's pauses.
constexpr Load kLoneLoad{400, 10};
// More gains little on storages, whose readers also wait for a router.
constexpr Load kStorageLoad{200, 6};
// Vinyl's batches do not take turns, so more would only delay readers.
constexpr Load kVinylLoad{200, 4};
// Where a commit waits for a disk or a quorum, batches wait together.
constexpr Load kSlowCommitLoad{200, 24};
// A request for each row, so together they stay under net_msg_max.
constexpr Load kPipelinedLoad{160, 4};
constexpr std::size_t kDeepest = 128;

Ballot read_ballot(const iproto::Answer& answer) {
  const Node fields = answer.body.root().at(0x29);
  Ballot ballot;
  ballot.read_only = fields.at(1).is_true() || fields.at(4).is_true();
  if (fields.at(2).is_map()) {
    base::Vclock& vclock = ballot.vclock.emplace();
    for (const auto& [id, lsn] : fields.at(2).entries()) {
      vclock[id.require_uint32()] = lsn.integer().value_or(0);
    }
    vclock.erase(0);  // Counts writes that are not replicated.
  }
  return ballot;
}

// For each run of rows in one bucket: that bucket, and the number of the run's last row.
void pack_bucket_runs(Rows rows, base::Packer& packer) {
  std::vector<std::uint32_t> runs;
  for (std::uint32_t index = 0; index < rows.size(); ++index) {
    if (index + 1 == rows.size() || rows[index + 1]->bucket != rows[index]->bucket) {
      runs.insert(runs.end(), {rows[index]->bucket, index + 1});
    }
  }
  packer.pack_array(static_cast<std::uint32_t>(runs.size()));
  for (const std::uint32_t number : runs) {
    packer.pack_uint32(number);
  }
}

}  // namespace

std::unique_ptr<iproto::Connection> connect(iproto::Loop& loop, const iproto::Address& address,
                                            const Options& options) {
  return std::make_unique<iproto::Connection>(
      loop, address, iproto::Timeouts{options.connect_timeout, options.timeout});
}

schema::Space require_local_space(iproto::Connection& connection, const std::string& name,
                                  const Options& options) {
  auto space = describe_local_space(connection, name);
  if (!space) {
    const std::string nearest = base::suggestion(name, local_space_names(connection));
    throw base::Error(
        fmt::format("space {} does not exist on {}, or user {} has no access to it{}",
                    base::quoted(name), connection.name(),
                    base::quoted(options.addresses.front().credentials.user.value_or("guest")),
                    nearest.empty() ? "; import --create makes a space from its input" : nearest));
  }
  return std::move(*space);
}

Ballot ask_ballot(iproto::Connection& connection) {
  return read_ballot(connection.ask(Request::vote()));
}

void throw_read_only(const iproto::Connection& connection) {
  throw iproto::RequestError(
      iproto::code::kReadOnly,
      fmt::format("{} is read-only; the master's address is needed", connection.name()));
}

Finding finding_of(const schema::Space& space, const base::Row& row, Node tuple) {
  if (tuple.is_nil()) {
    return Finding::nothing;
  }
  return same_tuple(space, iproto::Document(row.tuple).root(), tuple) ? Finding::same_row
                                                                      : Finding::other_row;
}

Instance::Instance(std::unique_ptr<iproto::Connection> connection, const Options& options,
                   base::Vclocks& acknowledged, std::string replica_set)
    : connection_(std::move(connection)),
      options_(options),
      acknowledged_(acknowledged),
      replica_set_(std::move(replica_set)) {
  space_ = require_local_space(*connection_, options.space, options);
  facts_ = connection_->ask(
      Request::eval("return " + lua_chunk(lua::install_writer, lua_blame() + ", ..."),
                    pack_array(space_.id, options.replace, options.rollback_on_error)));
  installed_ = iproto::Clock::now();
  if (!can_eval()) {
    base::detail(fmt::format("no EVAL on {}: {}", connection_->name(), facts_.status.message));
  } else if (!fact("sequence_field").is_nil()) {
    const std::uint32_t field = fact("sequence_field").require_uint32() - 1;
    space_.fields.at(field).filled_when_null = true;
    space_.sequence_field = field;
  }
}

void Instance::describe(Description& description) {
  description.space = space_;
  description.identity.instances.insert(connection_->greeting().instance_uuid);
  if (can_eval()) {
    description.identity.replica_sets.emplace(fact("replica_set").text());
  }
  if (fact("triggers").integer().value_or(0) > 0) {
    description.rewrites = base::Rewrites::fields;
  }
  description.any_order = description.any_order && fact("any_order").is_true();
  // No primary key takes a map, so this select is refused: for its key, or before that for rights.
  const iproto::Answer read =
      connection_->ask(Request::select(space_.id, 0, pack_array(Packed{"\x80"})));
  description.can_read = description.can_read && read.status.code != iproto::code::kAccessDenied;
  description.can_reserve_keys = description.can_read && !fact("sequence").is_nil();

  const Load load = !can_eval()                     ? kPipelinedLoad
                    : space_.vinyl                  ? kVinylLoad
                    : fact("slow_commit").is_true() ? kSlowCommitLoad
                    : replica_set_.empty()          ? kLoneLoad
                                                    : kStorageLoad;
  const double on_the_wire = connection_->round_trip() /
                             (can_eval() ? kRowTime : kPipelinedRowTime) /
                             static_cast<double>(load.batch_rows);
  const std::size_t depth = std::min(kDeepest, load.depth + static_cast<std::size_t>(on_the_wire));
  description.pace = {load.batch_rows, std::max(depth, description.pace.depth), !can_eval(),
                      !can_eval() && (space_.vinyl || !options_.replace)};
}

void Instance::check_master() {
  Ballot ballot = ask_ballot(*connection_);
  if (ballot.read_only) {
    throw_read_only(*connection_);
  }
  for (const auto& [id, lsn] : acknowledged_[replica_set_]) {
    if (ballot.vclock && (*ballot.vclock)[id] < lsn) {
      throw LostWrites(
          fmt::format("{} is behind what was acknowledged: it has LSN {} of replica {}, not {}",
                      connection_->name(), (*ballot.vclock)[id], id, lsn));
    }
  }
}

void Instance::acknowledge(const base::Vclock& vclock) {
  base::Vclock& known = acknowledged_[replica_set_];
  for (const auto& [id, lsn] : vclock) {
    known[id] = std::max(known[id], lsn);
  }
}

void Instance::write(Rows rows, bool hold_buckets, std::function<void(Outcome)> done) {
  if (can_eval()) {
    write_transaction(rows, hold_buckets, std::move(done));
  } else {
    write_each(rows, std::move(done));
  }
}

void Instance::write_transaction(Rows rows, bool hold_buckets, std::function<void(Outcome)> done) {
  const auto count = static_cast<std::uint32_t>(rows.size());
  const msgpack::object clock = fact("clock").object();
  const double then =
      clock.type == msgpack::type::FLOAT64 ? clock.via.f64 : static_cast<double>(clock.via.u64);
  const iproto::Seconds deadline = iproto::Clock::now() - installed_ + options_.timeout;

  arguments_.clear();
  base::Packer packer(arguments_);
  packer.pack_array(4).pack_double(then + deadline.count());
  if (hold_buckets) {
    pack_bucket_runs(rows, packer);
  } else {
    packer.pack_nil();
  }
  packer.pack_array(count);
  std::uint32_t end = 0;
  for (const base::Row* row : rows) {
    end += static_cast<std::uint32_t>(row->tuple.size());
    packer.pack_uint32(end);
  }
  packer.pack_str(end);
  for (const base::Row* row : rows) {
    arguments_.append(row->tuple);
  }
  connection_->send(Request::eval("return box.session.storage.ttbulk(...)", arguments_.view()),
                    [this, rows, done = std::move(done)](const Reply& reply) {
                      Outcome outcome = read_transaction_reply(rows, reply);
                      if (std::ranges::any_of(outcome.verdicts, [&](const Verdict& verdict) {
                            return verdict.row >= rows.size();
                          })) {
                        throw iproto::Malformed();
                      }
                      done(std::move(outcome));
                    });
}

Outcome Instance::read_transaction_reply(Rows rows, const Reply& reply) {
  Outcome outcome;
  if (!reply.ok) {
    outcome.fail(request_trouble(reply.code, reply.message));
    return outcome;
  }
  const iproto::Answer answer(reply);
  const Node result = answer.data().at(0);
  acknowledge({{result.get("id").require_uint32(), result.get("lsn").integer().value_or(0)}});
  for (const Node& error : result.get("errors").elements()) {
    outcome.add_error(error.at(0).require_uint32(), error.at(1).require_uint32(),
                      error.at(2).text());
  }
  if (options_.rollback_on_error && !outcome.verdicts.empty()) {
    outcome.others = Verdict::Kind::undone;
  }
  for (const Node& echo : result.get("stored").elements()) {
    if (const std::size_t row = echo.at(0).require_uint32(); row < rows.size()) {
      outcome.compare(space_, rows[row]->tuple, iproto::Document(echo.at(1).text()).root());
    }
  }
  for (const Node& row : result.get("refused").elements()) {
    outcome.verdicts.push_back({row.require_uint32(), Verdict::Kind::not_written, {}});
  }
  if (result.get("refused").size() != 0) {
    merge(outcome.trouble, {.message = fmt::format("{} refused a bucket: {}", connection_->name(),
                                                   result.get("refusal").text())});
  }
  return outcome;
}

void Instance::write_each(Rows rows, std::function<void(Outcome)> done) {
  struct Batch {
    Rows rows;
    std::size_t unanswered;
    Outcome outcome;
    std::function<void(Outcome)> done;
  };
  const auto batch = std::make_shared<Batch>(Batch{rows, rows.size(), {}, std::move(done)});
  // Replies carry no LSN, so the rows count as stored once a ballot has covered them.
  const auto finish = [this, batch](const Reply& reply) {
    if (reply.connection_failed()) {
      batch->outcome.fail(request_trouble(reply.code, reply.message));
    }
    acknowledge(read_ballot(iproto::Answer(reply)).vclock.value_or(base::Vclock()));
    batch->done(std::move(batch->outcome));
  };
  for (std::size_t index = 0; index < rows.size(); ++index) {
    connection_->send(Request::write(options_.replace, space_.id, rows[index]->tuple),
                      [this, batch, finish, index](const Reply& reply) {
                        const std::string_view sent = batch->rows[index]->tuple;
                        if (!reply.ok) {
                          batch->outcome.add_error(index, reply.code, reply.message);
                        } else if (!reply.body.ends_with(sent)) {
                          batch->outcome.compare(space_, sent, iproto::Answer(reply).data().at(0));
                        }
                        if (--batch->unanswered == 0) {
                          connection_->send(Request::vote(), finish);
                        }
                      });
  }
}

std::vector<Finding> Instance::look_up(Rows rows) {
  std::vector<Finding> findings(rows.size(), Finding::hidden);
  std::string key;
  connection_->ask_each(
      rows.size(),
      [&](std::size_t index) {
        return Request::select(space_.id, 0, key = primary_key(space_, rows[index]->tuple));
      },
      [&](std::size_t index, const iproto::Answer& answer) {
        if (answer.status.ok) {
          findings[index] = finding_of(space_, *rows[index], answer.data().at(0));
        } else if (answer.status.code != iproto::code::kAccessDenied &&
                   server_condition(answer.status.code, answer.status.message)) {
          answer.checked();
        }
      });
  acknowledge(ask_ballot(*connection_).vclock.value_or(base::Vclock()));
  return findings;
}

base::KeyBlock Instance::reserve_keys(std::uint64_t count, std::optional<std::int64_t> floor) {
  const std::string_view sequence = fact("sequence").text();
  const iproto::Answer answer =
      connection_->ask(Request::eval(lua::reserve_keys, floor ? pack_array(sequence, count, *floor)
                                                              : pack_array(sequence, count)));
  const auto first = answer.checked().data().at(0).integer();
  const auto step = answer.data().at(1).integer();
  if (!first || !step) {
    throw iproto::Malformed();
  }
  return {0, count, *first, *step};
}

}  // namespace ttbulk::target
