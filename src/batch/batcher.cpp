#include "ttbulk/batch/batcher.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace ttbulk::batch {
namespace {

using base::Row;
using iproto::Clock;
using target::Trouble;
using target::Verdict;
using State = Row::State;

// Booking all settled rows in one go would leave the server idle meanwhile.
constexpr std::size_t kRowsHandedAtOnce = 2048;
constexpr iproto::Seconds kPatientPoll{0.1};

}  // namespace

Batcher::Batcher(target::Target& target, iproto::Loop& loop, const target::Options& target_options,
                 const Options& options, const Inheritance& inheritance,
                 std::vector<std::string> inputs)
    : target_(target),
      loop_(loop),
      options_(options),
      timeout_(target_options.timeout),
      replace_(target_options.replace),
      pacer_(target, options, target_options),
      lanes_(target, pacer_.pace(), pacer_.sorts(),
             [this](target::Rows rows, target::Outcome outcome) {
               take_outcome(rows, std::move(outcome));
             }),
      settler_(target, options, replace_, std::move(inputs)),
      reserver_(target, inheritance.reserved_keys),
      backoff_(loop, options.retry),
      settled_earlier_(inheritance.settled_any),
      rewrites_(std::max(inheritance.rewrites, target.description().rewrites)) {}

void Batcher::admit(std::unique_ptr<RowChunk> chunk) {
  generates_keys_ = generates_keys_ || std::ranges::any_of(chunk->rows, [](const Row& row) {
                      return !row.settled() && row.key == 0;
                    });
  reserver_.apply(*chunk);
  window_.admit(std::move(chunk));
}

template <typename Work>
void Batcher::noting_trouble(Work work) {
  try {
    work();
  } catch (const iproto::RequestError& error) {
    Trouble trouble = target::request_trouble(error.code(), error.what());
    trouble.effect = Trouble::Effect::not_written;
    target::merge(trouble_, trouble);
    must_rewind_ = true;
  }
}

// The position about `rows` rows past the cursor. Lines not yet read have no keys reserved.
base::Position Batcher::reach(std::size_t rows) const {
  const std::size_t index = std::min(cursor_ + rows, window_.size() - 1);
  return window_[index].position + (reserver_.active() ? 0 : cursor_ + rows - index);
}

std::optional<base::Position> Batcher::wanted_horizon(std::size_t least_lead) {
  if (cursor_ < limit() && !must_rewind_) {
    const bool blind = (!target_.description().can_read && !replace_) ||
                       rewrites_ != base::Rewrites::nothing ||
                       (generates_keys_ && !reserver_.active());
    const std::size_t lead = std::max(pacer_.lead(blind), least_lead);
    if (reach(lead / 2) > announced_) {
      noting_trouble([&] {
        const base::Position horizon = reach(lead);
        reserver_.forget_before(window_[0].position);
        window_.visit_new_chunks(horizon, [&](RowChunk& chunk) { reserver_.reserve(chunk); });
        announced_ = horizon;
        has_news_ = true;
      });
    }
  }
  return std::exchange(has_news_, false) ? std::optional(announced_) : std::nullopt;
}

void Batcher::advance(base::Position horizon) {
  if (must_rewind_) {
    lanes_.withdraw();
    if (lanes_.outstanding() != 0) {
      return;
    }
    cursor_ = 0;
    must_rewind_ = false;
    if (trouble_) {
      recover();
    }
  }
  if (!must_rewind_) {
    send_slices(horizon);
  }
  if (!must_rewind_ && lanes_.outstanding() == 0 && cursor_ < limit() &&
      window_[cursor_].state == State::in_doubt) {
    settle_doubts();
  }
}

// Sorted rows are answered in any order, so all since the oldest unsettled one count.
std::size_t Batcher::under_way() const {
  return pacer_.sorts() && lanes_.outstanding() != 0 ? std::max(cursor_, lanes_.outstanding())
                                                     : lanes_.outstanding();
}

void Batcher::send_slices(base::Position horizon) {
  lanes_.send();
  while (const std::size_t size = pacer_.next_slice(under_way())) {
    cut_slice(size, horizon);
    if (slice_.empty()) {
      break;
    }
    pacer_.sent(slice_.size());
    lanes_.enqueue(slice_);
  }
  lanes_.send();
}

void Batcher::cut_slice(std::size_t size, base::Position horizon) {
  slice_.clear();
  while (cursor_ < limit() && slice_.size() < size) {
    Row& row = window_[cursor_];
    if (row.state == State::in_doubt || (row.state == State::ready && row.position > horizon)) {
      return;
    }
    if (row.state == State::ready) {
      slice_.push_back(&row);
    }
    if (++cursor_ > frontier_) {
      frontier_ = cursor_;
      ++rows_seen_;
      if (row.state == State::rejected) {
        count_error(row, false);
      }
    }
  }
}

void Batcher::take_outcome(target::Rows rows, target::Outcome outcome) {
  for (Verdict& verdict : outcome.verdicts) {
    judge(*rows[verdict.row], verdict.kind, std::move(verdict.reason));
  }
  for (Row* row : rows) {
    if (row->state == State::sent) {
      judge(*row, outcome.others, {});
    }
  }
  if (outcome.trouble && replace_) {
    settler_.credit_overwritten(rows);
  }
  const auto settled = static_cast<std::size_t>(std::ranges::count_if(rows, &Row::settled));
  pacer_.answered(settled);
  if (settled != 0) {
    backoff_.reset();
  }
  if (outcome.trouble) {
    target::merge(trouble_, *outcome.trouble);
  }
  must_rewind_ = must_rewind_ || settled != rows.size() || trouble_;
  if (outcome.rewrites > rewrites_) {
    rewrites_ = outcome.rewrites;
    has_news_ = true;
  }
}

void Batcher::judge(Row& row, Verdict::Kind kind, std::string reason) {
  switch (kind) {
    case Verdict::Kind::stored:
      row.state = State::stored;
      stored_any_ = true;
      return;
    case Verdict::Kind::not_written:
      row.state = State::ready;
      return;
    case Verdict::Kind::unknown:
      row.state = State::in_doubt;
      row.rechecked = false;
      return;
    case Verdict::Kind::undone:
      reason = "undone by --rollback-on-error, because another row of its batch was rejected";
      break;
    case Verdict::Kind::duplicate:
      if (row.suspect) {
        row.state = State::in_doubt;
        row.rechecked = true;
        return;
      }
      if (options_.on_duplicate == OnDuplicate::skip) {
        row.state = State::skipped;
        return;
      }
      break;
    case Verdict::Kind::rejected:
      break;
  }
  row.reject(std::move(reason));
  count_error(row, kind == Verdict::Kind::duplicate && options_.on_duplicate == OnDuplicate::stop);
}

void Batcher::count_error(const Row& row, bool must_stop) {
  ++errors_;
  if (must_stop || options_.error_budget.is_exceeded(errors_, rows_seen_)) {
    over_budget_ = std::min(over_budget_.value_or(row.position), row.position);
    halted_ = true;
  }
}

void Batcher::recover() {
  const Trouble trouble = *std::exchange(trouble_, std::nullopt);
  if (trouble.remedy == Trouble::Remedy::stop ||
      (trouble.remedy == Trouble::Remedy::retry_if_started && !stored_any_)) {
    throw base::Error(trouble.message);
  }
  if (trouble.effect == Trouble::Effect::may_still_land) {
    patient_until_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(timeout_);
  }
  backoff_.wait(trouble.message);
  noting_trouble([&] { target_.recover(); });
}

void Batcher::settle_doubts() {
  // An earlier run's doubts are settled together, since a later row can account for an earlier one.
  if (cursor_ >= frontier_ && wants_rows() && window_.rows().back()->state == State::in_doubt) {
    return;
  }
  std::vector<Row*> rows;
  std::size_t end = 0;
  for (std::size_t index = cursor_; index < window_.size(); ++index) {
    if (!window_[index].settled()) {
      rows.push_back(&window_[index]);
      end = window_[index].state == State::in_doubt ? index + 1 : end;
    }
  }
  // A trigger that was never seen at work may rewrite even the key.
  const bool untried = rewrites_ != base::Rewrites::nothing && !stored_any_ && !settled_earlier_;
  const bool patient = Clock::now() < patient_until_;
  try {
    noting_trouble(
        [&] { settler_.settle(rows, untried ? base::Rewrites::keys : rewrites_, patient); });
  } catch (const Unsettled&) {
    frontier_ = std::max(frontier_, end);
    throw;
  }
  if (must_rewind_ || window_[cursor_].state != State::in_doubt) {
    loop_.wake();
  } else if (patient) {
    loop_.sleep(kPatientPoll);
  } else {
    trouble_ = Trouble{.message = "rows in doubt cannot be looked up yet"};
    must_rewind_ = true;
  }
}

void Batcher::hand_over(const Window::Receiver& receiver) {
  std::size_t count = 0;
  while (count < std::min(frontier_, kRowsHandedAtOnce) && window_[count].settled()) {
    ++count;
  }
  window_.hand_over(count, receiver);
  cursor_ -= std::min(cursor_, count);
  frontier_ -= count;
  if (count != 0) {
    backoff_.reset();
  }
  if (count == kRowsHandedAtOnce) {
    loop_.wake();
  }
}

bool Batcher::finished() const {
  return (halted_ || input_closed_) && lanes_.outstanding() == 0 && limit() == 0;
}

void Batcher::wind_up(iproto::Seconds longest, const Window::Receiver& receiver) {
  const auto deadline = Clock::now() + longest;
  for (lanes_.withdraw(); lanes_.outstanding() != 0 && Clock::now() < deadline;) {
    loop_.wait(longest);
  }
  window_.hand_over(std::exchange(frontier_, 0), receiver);
}

}  // namespace ttbulk::batch
