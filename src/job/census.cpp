#include "job/census.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <thread>
#include <unordered_set>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/hash.hpp"
#include "ttbulk/convert/converter.hpp"
#include "ttbulk/reader/input.hpp"

namespace ttbulk::job {
namespace {

using base::Token;
using infer::Clues;

// What one thread knows of the chunk at hand.
struct Share {
  reader::RecordChunk records;
  convert::TupleChunk tuples;
  std::shared_ptr<const convert::Plan> plan;
  bool first = false;
  std::vector<Clues> clues;
  std::size_t widest = 0;
  // Unset once they are of no use.
  std::optional<std::vector<Keyed>> keys;
};

bool has_repeat(const std::vector<Keyed>& rows) {
  std::unordered_set<std::string_view> seen;
  return !std::ranges::all_of(rows, [&](const Keyed& row) { return seen.insert(row.key).second; });
}

class Taker {
 public:
  Taker(const ImportOptions& options, const std::vector<std::string>& inputs,
        const infer::Draft& draft, bool seeks_key, const std::stop_token& stop)
      : draft_(draft),
        slots_(draft.slots()),
        space_(draft.trial_space()),
        stop_(stop),
        converter_(space_, listening(options.convert), {}),
        input_(inputs, options.reader, draft.hints(), stop) {
    if (seeks_key) {
      census_.first_values.emplace();
    }
  }

  Census run(unsigned threads, const Observer& observer) && {
    {
      std::vector<std::jthread> helpers;
      for (unsigned count = converter_.sequential() ? 1 : threads; count > 1; --count) {
        helpers.emplace_back([this] { work({}); });
      }
      work(observer);
    }
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    census_.rows = rows_;
    census_.clues.resize(slots_.size());
    for (const auto& [file, clues] : by_file_) {
      for (std::size_t slot = 0; slot < clues.size(); ++slot) {
        census_.clues[slot].add_file(clues[slot]);
      }
    }
    return std::move(census_);
  }

 private:
  convert::Options listening(convert::Options options) {
    options.on_unknown_key = [this](const std::string& key) {
      const std::scoped_lock lock(mutex_);
      std::vector<std::string>& keys = census_.unknown_keys;
      const auto place = std::ranges::lower_bound(keys, key);
      if (keys.size() <= infer::kMaxKeys && (place == keys.end() || *place != key)) {
        keys.insert(place, key);
      }
    };
    return options;
  }

  void work(const Observer& observer) {
    try {
      for (Share share; read(share);) {
        share.plan->convert(share.records, share.tuples);
        fetch(share);
        examine(share);
        hand_in(share);
        if (observer) {
          ledger::Counters counters;
          counters.pending = rows_;
          observer(counters, input_.fraction_read());
        }
      }
    } catch (...) {
      const std::scoped_lock lock(input_mutex_);
      failure_ = failure_ ? failure_ : std::current_exception();
      done_ = true;
    }
  }

  bool read(Share& share) {
    const std::scoped_lock lock(input_mutex_);
    if (stop_.stop_requested()) {
      throw base::Interrupted();
    }
    // It stays set if the reader throws.
    if (std::exchange(done_, true) || !input_.next(share.records)) {
      return false;
    }
    share.plan = converter_.plan_for(share.records);
    rows_ += share.records.records.size();
    share.first = !std::exchange(started_, true);
    done_ = false;
    return true;
  }

  // What is known of the file lets columns be passed over, or be read in quicker ways.
  void fetch(Share& share) {
    const std::scoped_lock lock(mutex_);
    share.clues =
        by_file_.try_emplace(share.records.source->origin.index, slots_.size()).first->second;
    share.keys = census_.first_values ? std::optional(std::vector<Keyed>()) : std::nullopt;
  }

  void examine(Share& share) const {
    const reader::Source& source = *share.records.source;
    const infer::TextRules rules = draft_.rules_for(source);
    const bool spelled = source.shape == reader::Shape::columns;
    std::string_view bytes = share.tuples.bytes.view();
    while (!bytes.empty()) {
      const std::size_t count = base::take_token(bytes).number;
      share.widest = std::max(share.widest, count);
      for (std::size_t slot = 0; slot < std::max(count, slots_.size()); ++slot) {
        const char* const start = bytes.data();
        const Token token = slot < count ? base::take_token(bytes) : Token();
        for (std::uint64_t left = token.children(); left != 0; --left) {
          std::ignore = base::take_value(bytes);
        }
        if (slot >= slots_.size()) {
          continue;
        }
        const bool is_text = spelled && token.kind == Token::Kind::string && !slots_[slot].type;
        if (is_text) {
          share.clues[slot].add_text(token.data, rules);
        } else {
          share.clues[slot].add_typed(token);
        }
        if (slot == 0 && share.keys) {
          const std::string_view value(start, bytes.data());
          share.keys->push_back({base::hash(value), 0, value, is_text ? "t" : ""});
        }
      }
    }
  }

  void hand_in(Share& share) {
    const bool repeats = share.keys && share.first && has_repeat(*share.keys);
    const std::scoped_lock lock(mutex_);
    std::vector<Clues>& known = by_file_[share.records.source->origin.index];
    for (std::size_t slot = 0; slot < known.size(); ++slot) {
      known[slot].add(share.clues[slot]);
    }
    census_.surplus_columns = std::max(census_.surplus_columns,
                                       share.widest - std::min(share.widest, space_.fields.size()));
    for (const convert::Fault& fault : share.tuples.faults) {
      const base::Position position = base::position_of(share.records.source->origin.index,
                                                        share.records.records[fault.record].line);
      if (fault.kind != convert::Fault::Kind::filtered &&
          (census_.rejected++ == 0 || position < census_.reject_position)) {
        census_.reject_position = position;
        census_.reject_reason = fault.reason;
      }
    }
    if (repeats || known.empty() || known.front().has_null(schema::Type::string)) {
      census_.first_values.reset();
    }
    for (std::size_t row = 0; census_.first_values && row < share.keys->size(); ++row) {
      census_.first_values->add((*share.keys)[row]);
    }
    // A script's own fields show at once, and the reading will start again with them.
    if (share.first && converter_.sequential() &&
        infer::Draft(draft_).add_keys(census_.unknown_keys)) {
      done_ = true;
    }
  }

  const infer::Draft& draft_;
  const std::vector<infer::Slot> slots_;
  const schema::Space space_;
  const std::stop_token& stop_;

  std::mutex mutex_;
  Census census_;
  std::map<std::uint32_t, std::vector<Clues>> by_file_;

  std::mutex input_mutex_;
  convert::Converter converter_;
  reader::Input input_;
  std::atomic<std::uint64_t> rows_ = 0;
  bool started_ = false;
  bool done_ = false;
  std::exception_ptr failure_;
};

}  // namespace

Census take_census(const ImportOptions& options, const std::vector<std::string>& inputs,
                   const infer::Draft& draft, bool seeks_key, const std::stop_token& stop,
                   const Observer& observer) {
  // The cores that an import leaves to the server are free as yet.
  const unsigned threads =
      std::max(options.threads, std::min(2 * options.threads, std::thread::hardware_concurrency()));
  return Taker(options, inputs, draft, seeks_key, stop).run(threads, observer);
}

}  // namespace ttbulk::job
