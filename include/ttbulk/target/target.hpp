#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ttbulk/base/row.hpp"
#include "ttbulk/base/server.hpp"
#include "ttbulk/iproto/connection.hpp"
#include "ttbulk/schema/space.hpp"
#include "ttbulk/target/options.hpp"
#include "ttbulk/target/sharding.hpp"
#include "ttbulk/target/trouble.hpp"

namespace ttbulk::target {

using Rows = std::span<base::Row* const>;

// How a route likes to be fed.
struct Pace {
  std::size_t batch_rows = 1;
  // Batches in flight on each lane.
  std::size_t depth = 1;
  // A batch is a request per row, so `batch_rows` is also the most that the server should get.
  bool per_row = false;
  // A batch may store a row ahead of an earlier one with its key, so no key may repeat in it.
  bool distinct_keys = false;
};

struct Description {
  schema::Space space;
  std::string route;
  // Why this route was taken.
  std::string reason;
  base::Identity identity;
  std::optional<Sharding> sharding;
  Pace pace;
  // Tuples are decoded and encoded again by Lua on their way.
  bool through_lua = false;
  // Nothing on the server is known to depend on the order of rows with different keys.
  bool any_order = true;
  bool can_read = true;
  bool can_reserve_keys = false;
  base::Rewrites rewrites = base::Rewrites::nothing;
};

struct Verdict {
  enum class Kind : std::uint8_t {
    stored,
    rejected,
    duplicate,
    // Rolled back with a rejected row of its batch.
    undone,
    not_written,
    unknown,
  };

  std::size_t row = 0;
  Kind kind = Kind::stored;
  std::string reason;
};

struct Outcome {
  std::vector<Verdict> verdicts;
  // For every row without a verdict of its own.
  Verdict::Kind others = Verdict::Kind::stored;
  // Set if any row is not written or unknown.
  std::optional<Trouble> trouble;
  base::Rewrites rewrites = base::Rewrites::nothing;

  // Adds the verdict for a row that the server answered with an error.
  void add_error(std::size_t row, std::uint32_t code, std::string_view message);
  // Gives up on every row without a verdict.
  void fail(const Trouble& cause);
  // Notes how `stored` differs from the tuple that was sent.
  void compare(const schema::Space& space, std::string_view sent, iproto::Node stored);
};

// What the server holds under a row's primary key.
enum class Finding : std::uint8_t {
  nothing,
  same_row,
  other_row,
  // The user may not read it.
  hidden,
  // Its bucket is on the move: ask again.
  unclear,
};

// A master is behind what it, or the master before it, acknowledged.
class LostWrites : public base::Error {
 public:
  using Error::Error;
};

// A space, and one way to write to it. Calls that wait throw iproto::RequestError, and are made
// only while no write is in flight.
class Target {
 public:
  virtual ~Target() = default;

  [[nodiscard]] const Description& description() const { return description_; }

  // Lanes take batches independently of each other. Only recover() changes the answers.
  [[nodiscard]] virtual std::size_t lanes() const { return 1; }
  [[nodiscard]] virtual std::size_t lane_of(std::uint32_t /*bucket*/) const { return 0; }

  // Calls `done` from the Loop, once. The rows must stay valid until then.
  virtual void write(std::size_t lane, Rows rows, std::function<void(Outcome)> done) = 0;

  // Reconnects where needed, and finds the masters and buckets again. Throws LostWrites.
  virtual void recover() = 0;

  [[nodiscard]] virtual std::vector<Finding> look_up(Rows rows) = 0;

  // Takes `count` keys, all above `floor`, from the space's sequence, if can_reserve_keys.
  [[nodiscard]] virtual base::KeyBlock reserve_keys(std::uint64_t count,
                                                    std::optional<std::int64_t> floor);

  // Covers every row that was reported as stored, where the route can see vclocks.
  [[nodiscard]] const base::Vclocks& acknowledged() const { return acknowledged_; }
  // From now on recover() holds the masters to these.
  void set_acknowledged(base::Vclocks vclocks) { acknowledged_ = std::move(vclocks); }

 protected:
  Description description_;
  base::Vclocks acknowledged_;
};

// Connects, looks at the server and picks the route. `options` must outlive the target.
[[nodiscard]] std::unique_ptr<Target> open_target(iproto::Loop& loop, const Options& options);

}  // namespace ttbulk::target
