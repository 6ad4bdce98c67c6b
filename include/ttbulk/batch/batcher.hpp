#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ttbulk/batch/backoff.hpp"
#include "ttbulk/batch/key_reserver.hpp"
#include "ttbulk/batch/lanes.hpp"
#include "ttbulk/batch/options.hpp"
#include "ttbulk/batch/pacer.hpp"
#include "ttbulk/batch/settler.hpp"
#include "ttbulk/batch/window.hpp"

namespace ttbulk::batch {

// What an earlier run of the job found out.
struct Inheritance {
  base::Rewrites rewrites = base::Rewrites::nothing;
  std::vector<base::KeyBlock> reserved_keys;
  // Whether it settled any row, and so saw what the server's triggers do.
  bool settled_any = false;
};

// Gets every row a verdict. While all is well, batches are pipelined. At the first trouble it lets
// those in flight finish, mends the connection, settles what is in doubt, and starts again from the
// oldest unsettled row; so a retry never overtakes anything.
class Batcher {
 public:
  Batcher(target::Target& target, iproto::Loop& loop, const target::Options& target_options,
          const Options& options, const Inheritance& inheritance, std::vector<std::string> inputs);

  [[nodiscard]] bool wants_rows() const { return !input_closed_ && !halted_ && window_.has_room(); }
  void admit(std::unique_ptr<RowChunk> chunk);
  void close_input() { input_closed_ = true; }

  // A position that should be recorded as possibly sent, if a new one is needed. It lies at least
  // `least_lead` lines ahead.
  [[nodiscard]] std::optional<base::Position> wanted_horizon(std::size_t least_lead);
  // Does what can be done now, sending no row beyond `horizon`. Throws what ends the run.
  void advance(base::Position horizon);
  // Hands over the oldest rows, as far as they are settled.
  void hand_over(const Window::Receiver& receiver);
  // Takes no further rows. Those already under way are still settled.
  void halt() { halted_ = true; }
  [[nodiscard]] bool finished() const;

  // Waits up to `longest` for the batches in flight, then hands over every row that was begun.
  void wind_up(iproto::Seconds longest, const Window::Receiver& receiver);

  // The rejected row that ended the run.
  [[nodiscard]] std::optional<base::Position> over_budget() const { return over_budget_; }
  [[nodiscard]] Inheritance bequest() const { return {rewrites_, reserver_.blocks()}; }
  // Whether any row left its key to the server or a sequence.
  [[nodiscard]] bool generates_keys() const { return generates_keys_; }

 private:
  [[nodiscard]] std::size_t limit() const { return halted_ ? frontier_ : window_.size(); }
  [[nodiscard]] base::Position reach(std::size_t rows) const;
  [[nodiscard]] std::size_t under_way() const;
  void send_slices(base::Position horizon);
  void cut_slice(std::size_t size, base::Position horizon);
  void take_outcome(target::Rows rows, target::Outcome outcome);
  void judge(base::Row& row, target::Verdict::Kind kind, std::string reason);
  void count_error(const base::Row& row, bool must_stop);
  void recover();
  void settle_doubts();
  template <typename Work>
  void noting_trouble(Work work);

  target::Target& target_;
  iproto::Loop& loop_;
  const Options& options_;
  iproto::Seconds timeout_;
  bool replace_;
  Window window_;
  Pacer pacer_;
  Lanes lanes_;
  Settler settler_;
  KeyReserver reserver_;
  Backoff backoff_;

  // In the window: the next row to look at, and the first that was never looked at.
  std::size_t cursor_ = 0;
  std::size_t frontier_ = 0;
  std::vector<base::Row*> slice_;
  base::Position announced_ = 0;
  bool input_closed_ = false;
  bool halted_ = false;
  bool stored_any_ = false;
  bool settled_earlier_;
  bool generates_keys_ = false;
  // Rows behind the cursor are unsettled again.
  bool must_rewind_ = false;
  bool has_news_ = false;
  std::optional<target::Trouble> trouble_;
  // Until then, a request that timed out may still be carried out.
  iproto::Clock::time_point patient_until_;
  base::Rewrites rewrites_;
  std::uint64_t rows_seen_ = 0;
  std::uint64_t errors_ = 0;
  std::optional<base::Position> over_budget_;
};

}  // namespace ttbulk::batch
