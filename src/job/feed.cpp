#include "job/feed.hpp"

#include <algorithm>

#include "ttbulk/base/hash.hpp"
#include "ttbulk/batch/keyer.hpp"

namespace ttbulk::job {
namespace {

using base::Row;
using batch::RowChunk;

// Chunks that wait to be taken, and the largest that is worth keeping for reuse.
constexpr std::size_t kWaitingBytes = std::size_t{4} << 20U;

convert::Stamp stamp_of(const ledger::Progress& progress) {
  using std::chrono::system_clock;
  return {system_clock::time_point(std::chrono::duration_cast<system_clock::duration>(
              std::chrono::nanoseconds(progress.job_start_ns))),
          progress.seed};
}

reader::Hints hints_of(const convert::Converter& converter, bool quiet) {
  reader::Hints hints = converter.hints();
  hints.quiet = quiet;
  return hints;
}

void fill_rows(RowChunk& chunk, const reader::RecordChunk& records, bool digests) {
  chunk.rows.clear();
  chunk.rows.reserve(records.records.size());
  for (const reader::Record& record : records.records) {
    Row& row = chunk.rows.emplace_back();
    row.position = base::position_of(records.source->origin.index, record.line);
    row.extra_lines = record.extra_lines;
    row.original = records.original(record);
    row.lacks_line_ending = record.ending_size == 0;
    if (digests) {
      row.digest = base::hash(row.original.substr(0, record.size - record.ending_size));
    }
  }
}

void attach_tuples(RowChunk& chunk, convert::TupleChunk& tuples) {
  std::uint32_t start = 0;
  for (std::size_t index = 0; index < chunk.rows.size(); ++index) {
    chunk.rows[index].tuple = {tuples.bytes.data() + start, tuples.ends[index] - start};
    start = tuples.ends[index];
  }
  for (convert::Fault& fault : tuples.faults) {
    Row& row = chunk.rows[fault.record];
    if (fault.kind == convert::Fault::Kind::filtered) {
      row.state = Row::State::skipped;
    } else {
      row.reject(std::move(fault.reason));
      row.unparsed = fault.kind == convert::Fault::Kind::unparsed;
    }
  }
  chunk.tuples.swap(tuples.bytes);
}

void apply_progress(RowChunk& chunk, const ledger::Progress& earlier, bool may_have_moved) {
  if (earlier.last_position == 0 && earlier.in_doubt.empty()) {
    return;
  }
  for (Row& row : chunk.rows) {
    if (earlier.is_settled(row.position)) {
      row.state = Row::State::ignored;
    } else if (row.state == Row::State::ready &&
               ledger::overlaps(earlier.in_doubt, {row.position, row.position})) {
      row.state = Row::State::in_doubt;
    } else if (row.state == Row::State::ready) {
      // A row that was sent may now lie past the marks, so a duplicate is compared first.
      row.suspect = may_have_moved;
    }
  }
}

// An input that lacks bucket ids altogether is a mistake in the command, not in each row.
void check_buckets_are_known(const RowChunk& chunk, const target::Description& target) {
  if (!target.sharding || target.sharding->function || target.through_lua) {
    return;
  }
  const auto converted = [](const Row& row) {
    return !row.tuple.empty() && row.state != Row::State::ignored;
  };
  if (std::ranges::any_of(chunk.rows, converted) &&
      std::ranges::all_of(chunk.rows, [](const Row& row) { return row.bucket == 0; })) {
    throw base::Error(
        "no valid bucket_id in the input, and none can be computed for the storages: "
        "give --sharding-key and --sharding-func, or --route=crud if the cluster has crud");
  }
}

}  // namespace

struct Feed::Worker {
  reader::RecordChunk records;
  convert::TupleChunk tuples;
  batch::Keyer keyer;
};

Feed::Feed(const ImportOptions& options, const target::Description& target,
           ledger::Progress earlier, iproto::Loop& loop, bool again)
    : options_(options),
      target_(target),
      earlier_(std::move(earlier)),
      loop_(loop),
      converter_(target.space, options.convert, stamp_of(earlier_)),
      input_(earlier_.inputs, options.reader, hints_of(converter_, again), stop_.get_token()) {
  for (unsigned count = converter_.sequential() ? 1 : options.threads; count != 0; --count) {
    workers_.emplace_back([this] { work(stop_.get_token()); });
  }
}

Feed::~Feed() { stop_.request_stop(); }

void Feed::work(const std::stop_token& stop) {
  Worker worker{{}, {}, batch::Keyer(target_, options_.batch, !options_.target.dry_run)};
  if (converter_.generates_keys()) {
    worker.keyer.share_by_line();
  }
  for (bool more = true; more;) {
    if (std::unique_lock lock(mutex_); !has_room_.wait(lock, stop, [&] {
          return slot_bytes_ < kWaitingBytes;
        }) || stop.stop_requested()) {
      return;
    }
    std::unique_lock reading(input_mutex_);
    if (input_done_) {
      return;
    }
    const std::uint64_t number = chunks_read_++;
    Slot slot;
    try {
      input_done_ = true;
      if (input_.next(worker.records)) {
        const auto plan = converter_.plan_for(worker.records);
        if (number == 0) {
          mapping_ = plan->mapping();
          declaration_ = worker.records.source->declaration;
        }
        rows_read_ += worker.records.records.size();
        input_done_ = false;
        reading.unlock();
        slot.chunk = build_chunk(worker, *plan, number == 0);
      }
    } catch (...) {
      slot.failure = std::current_exception();
    }
    more = slot.chunk != nullptr;
    publish(number, std::move(slot));
  }
}

std::unique_ptr<RowChunk> Feed::build_chunk(Worker& worker, const convert::Plan& plan, bool first) {
  std::unique_ptr<RowChunk> chunk;
  if (const std::scoped_lock lock(mutex_); !spare_.empty()) {
    chunk = std::move(spare_.back());
    spare_.pop_back();
  } else {
    chunk = std::make_unique<RowChunk>();
  }
  chunk->origin = {worker.records.source, &worker.records.source->origin};
  fill_rows(*chunk, worker.records, !options_.target.dry_run);
  if (!can_skip_conversion(worker.records)) {
    plan.convert(worker.records, worker.tuples);
    attach_tuples(*chunk, worker.tuples);
  }
  chunk->originals.swap(worker.records.bytes);
  const auto& declared = worker.records.source->declaration;
  apply_progress(
      *chunk, earlier_,
      declared && declared->live && !options_.target.replace && !earlier_.generates_keys);
  worker.keyer.apply(*chunk);
  if (first) {
    check_buckets_are_known(*chunk, target_);
  }
  return chunk;
}

// Settled rows are still converted for a script that keeps state, and under replace, where their
// keys tell whether a retried line has been overwritten since.
bool Feed::can_skip_conversion(const reader::RecordChunk& records) const {
  if (records.records.empty() || converter_.sequential() ||
      (options_.target.replace && !earlier_.retry.empty())) {
    return false;
  }
  const std::uint32_t file = records.source->origin.index;
  const ledger::LineRange lines{base::position_of(file, records.records.front().line),
                                base::position_of(file, records.records.back().line)};
  return lines.last <= earlier_.last_position && !ledger::overlaps(earlier_.retry, lines);
}

void Feed::publish(std::uint64_t number, Slot slot) {
  const std::scoped_lock lock(mutex_);
  slot_bytes_ += slot.chunk ? slot.chunk->footprint() : 0;
  last_published_ = last_published_ || !slot.chunk;
  slots_.emplace(number, std::move(slot));
  // The loop soon looks by itself, and waking it for each chunk would slow the workers.
  const bool urgent = next_slot_ == 0 || last_published_ || slot_bytes_ >= kWaitingBytes / 2;
  if (urgent && slots_.contains(next_slot_)) {
    loop_.wake();
  }
}

std::unique_ptr<RowChunk> Feed::poll() {
  std::unique_lock lock(mutex_);
  auto entry = slots_.extract(next_slot_);
  if (!entry) {
    return nullptr;
  }
  Slot& slot = entry.mapped();
  if (slot.chunk) {
    ++next_slot_;
    slot_bytes_ -= slot.chunk->footprint();
    has_room_.notify_all();
    return std::move(slot.chunk);
  }
  lock.unlock();
  ended_ = true;
  if (slot.failure) {
    std::rethrow_exception(slot.failure);
  }
  converter_.finish();
  return nullptr;
}

std::unique_ptr<RowChunk> Feed::next() {
  if (loop_.interrupted()) {
    throw base::Interrupted();
  }
  std::unique_ptr<RowChunk> chunk;
  loop_.wait_until([&] { return (chunk = poll()) || ended_; });
  return chunk;
}

void Feed::recycle(std::unique_ptr<RowChunk> chunk) {
  if (chunk->footprint() < kWaitingBytes) {
    const std::scoped_lock lock(mutex_);
    spare_.push_back(std::move(chunk));
  }
}

std::string Feed::mapping() {
  loop_.wait_until([&] {
    const std::scoped_lock lock(mutex_);
    const auto first = slots_.find(0);
    if (first != slots_.end() && first->second.failure) {
      std::rethrow_exception(first->second.failure);
    }
    return first != slots_.end() || next_slot_ != 0 || ended_;
  });
  return mapping_;
}

double Feed::fraction(std::uint64_t rows) const {
  const double read = input_.fraction_read();
  return read < 0 ? read
                  : read * static_cast<double>(rows) /
                        static_cast<double>(std::max<std::uint64_t>({rows_read_, rows, 1}));
}

}  // namespace ttbulk::job
