#pragma once

#include <memory>
#include <optional>
#include <string>

#include "ttbulk/target/target.hpp"

namespace ttbulk::target {

struct Ballot {
  bool read_only = false;
  // Unset where the server does not show it.
  std::optional<base::Vclock> vclock;
};

[[nodiscard]] std::unique_ptr<iproto::Connection> connect(iproto::Loop& loop,
                                                          const iproto::Address& address,
                                                          const Options& options);
// Throws if this user sees no such space.
[[nodiscard]] schema::Space require_local_space(iproto::Connection& connection,
                                                const std::string& name, const Options& options);
[[nodiscard]] Ballot ask_ballot(iproto::Connection& connection);
[[noreturn]] void throw_read_only(const iproto::Connection& connection);
// A server's answer to a lookup: `tuple` is nil if there is none.
[[nodiscard]] Finding finding_of(const schema::Space& space, const base::Row& row,
                                 iproto::Node tuple);

// One connection to an instance that holds the space: the `box` writer. A batch is one transaction
// if the user may EVAL, and otherwise a request per row.
class Instance {
 public:
  // `acknowledged[replica_set]` follows what is written here.
  Instance(std::unique_ptr<iproto::Connection> connection, const Options& options,
           base::Vclocks& acknowledged, std::string replica_set);

  [[nodiscard]] iproto::Connection& connection() const { return *connection_; }
  [[nodiscard]] const schema::Space& space() const { return space_; }
  [[nodiscard]] bool can_eval() const { return facts_.status.ok; }
  // What install_writer.lua returned under this key.
  [[nodiscard]] iproto::Node fact(std::string_view key) const {
    return facts_.data().at(0).get(key);
  }
  // Fills in what this instance knows.
  void describe(Description& description);

  // Throws unless the instance takes writes, and holds all that was acknowledged.
  void check_master();

  // With `hold_buckets`, rows are written only under vshard's references to their buckets.
  void write(Rows rows, bool hold_buckets, std::function<void(Outcome)> done);
  [[nodiscard]] std::vector<Finding> look_up(Rows rows);
  [[nodiscard]] base::KeyBlock reserve_keys(std::uint64_t count, std::optional<std::int64_t> floor);

 private:
  void write_transaction(Rows rows, bool hold_buckets, std::function<void(Outcome)> done);
  void write_each(Rows rows, std::function<void(Outcome)> done);
  [[nodiscard]] Outcome read_transaction_reply(Rows rows, const iproto::Reply& reply);
  void acknowledge(const base::Vclock& vclock);

  std::unique_ptr<iproto::Connection> connection_;
  const Options& options_;
  base::Vclocks& acknowledged_;
  std::string replica_set_;
  schema::Space space_;
  iproto::Answer facts_;
  iproto::Clock::time_point installed_;
  base::Buffer arguments_;
};

}  // namespace ttbulk::target
