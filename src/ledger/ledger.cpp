#include "ttbulk/ledger/ledger.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "ttbulk/base/error.hpp"

namespace ttbulk::ledger {
namespace {

using base::Row;
using State = Row::State;

constexpr std::size_t kRejectsShown = 5;
constexpr std::size_t kFirstSamples = 8;
constexpr std::size_t kSamples = 40;

// The parts of `set` that lie after `position`.
LineSet after(const LineSet& set, base::Position position) {
  LineSet rest(range_from(set, position + 1), set.end());
  if (!rest.empty()) {
    rest.front().first = std::max(rest.front().first, position + 1);
  }
  return rest;
}

}  // namespace

Ledger::Ledger(const Paths& paths, Progress earlier, std::string heading)
    : paths_(paths),
      earlier_(std::move(earlier)),
      heading_(std::move(heading)),
      errors_(paths, paths.options().error, earlier_.inputs),
      last_position_(earlier_.last_position),
      settled_(earlier_.settled),
      samples_(earlier_.samples) {
  for (const LineRange range : earlier_.retry) {
    progress_size_ += has_range(earlier_.spans, range) ? 1 : range.last - range.first + 1;
  }
  if (paths.options().success) {
    success_.emplace(paths, *paths.options().success, earlier_.inputs, paths.options().drafts);
  }
}

template <typename Write>
void Ledger::keeping_failure(Write write) {
  try {
    if (!failure_) {
      write();
    }
  } catch (const std::runtime_error& error) {
    failure_ = error.what();
  }
}

void Ledger::record(const base::Origin& origin, std::span<const Row> rows) {
  for (const Row& row : rows) {
    book(row);
  }
  if (rows.empty() || std::ranges::any_of(rows, &Row::settled)) {
    keeping_failure([&] { write_files(origin, rows); });
  }
}

void Ledger::book(const Row& row) {
  counters_.add(row);
  const LineRange lines{row.position, row.position + row.extra_lines};
  booked_through_ = lines.last;
  if (row.settled()) {
    last_position_ = std::max(last_position_, row.position);
  } else if (row.state != State::ready || row.suspect) {
    join(in_doubt_, lines);
  }
  if (!row.settled() || row.state == State::rejected || row.deferred) {
    add_retry(retry_, spans_, lines);
    ++progress_size_;
  } else if (row.state != State::ignored) {
    settled_.add(row);
  }
  if (row.state == State::stored) {
    sample(row.digest);
  } else if (row.state == State::rejected) {
    reasons_.add(*row.reason);
    if (first_rejects_.size() < kRejectsShown) {
      first_rejects_.push_back(fmt::format(
          "line {}: {}", base::position_text(row.position, earlier_.inputs), *row.reason));
    }
  }
}

// After the first rows, the lowest digests: an even sample of all rows. The highest is kept last.
void Ledger::sample(std::uint64_t digest) {
  if (samples_.size() == kSamples) {
    if (digest >= samples_.back()) {
      return;
    }
    samples_.pop_back();
  }
  const auto sorted =
      samples_.begin() + static_cast<std::ptrdiff_t>(std::min(samples_.size(), kFirstSamples));
  samples_.insert(std::upper_bound(sorted, samples_.end(), digest), digest);
}

void Ledger::write_files(const base::Origin& origin, std::span<const Row> rows) {
  if (!log_) {
    log_.emplace(paths_.log(), heading_);
  }
  errors_.select(origin);
  if (success_) {
    success_->select(origin);
  }
  std::string time;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Row& row = rows[index];
    if (row.state == State::rejected) {
      errors_.write(row.original);
      errors_.write(row.lacks_line_ending ? std::string_view(origin.line_ending) : "");
      time = time.empty() ? timestamp_now() : time;
      log_->add(row, earlier_.inputs.size() > 1 ? std::string_view(origin.name) : "", time);
    } else if (row.state == State::stored && success_) {
      // Neighbours in the input are neighbours in memory, and go out in one piece.
      std::string_view run = row.original;
      while (index + 1 < rows.size() && !rows[index].lacks_line_ending &&
             rows[index + 1].state == State::stored &&
             rows[index + 1].original.data() == run.data() + run.size()) {
        run = {run.data(), run.size() + rows[++index].original.size()};
      }
      success_->write(run);
      success_->write(rows[index].lacks_line_ending ? std::string_view(origin.line_ending) : "");
    }
  }
}

void Ledger::retract_imported() { counters_.pending += std::exchange(counters_.imported, 0); }

void Ledger::note(std::string_view message) {
  if (log_) {
    keeping_failure([&] { log_->note(message); });
  }
}

void Ledger::flush() {
  keeping_failure([&] {
    errors_.flush();
    if (log_) {
      log_->flush();
    }
    if (success_) {
      success_->flush();
    }
  });
  if (failure_) {
    throw base::Error(*failure_);
  }
}

Progress Ledger::progress(base::Position horizon) const {
  Progress progress = earlier_;
  progress.dump_time = timestamp_now();
  progress.last_position = last_position_;
  progress.settled = settled_;
  progress.samples = samples_;

  // Pending rows after the last settled one need no entry: the next run goes on from there.
  progress.retry.assign(retry_.begin(),
                        std::ranges::upper_bound(retry_, last_position_, {}, &LineRange::first));
  if (!progress.retry.empty() && !has_range(spans_, progress.retry.back())) {
    progress.retry.back().last = std::min(progress.retry.back().last, last_position_);
  }
  progress.spans = spans_;
  progress.retry.append_range(after(earlier_.retry, booked_through_));
  progress.spans.append_range(after(earlier_.spans, booked_through_));

  progress.in_doubt = in_doubt_;
  if (horizon > booked_through_) {
    join(progress.in_doubt, {booked_through_ + 1, horizon});
  }
  for (const LineRange range : after(earlier_.in_doubt, booked_through_)) {
    join(progress.in_doubt, range);
  }
  return progress;
}

}  // namespace ttbulk::ledger
