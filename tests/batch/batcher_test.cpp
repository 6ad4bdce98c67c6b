#include "ttbulk/batch/batcher.hpp"

#include <map>
#include <random>
#include <set>
#include <utility>

#include "catch.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/batch/keyer.hpp"

using namespace ttbulk;
using base::Row;
using target::Trouble;

namespace {

// Rows are [key, value], and a model server keeps each key's tuple.
using Table = std::map<char, std::string>;

// Carries out batches in any order, drops some, and loses the replies to others.
class UnreliableTarget : public target::Target {
 public:
  UnreliableTarget(bool replace, bool sorted, std::mt19937& random)
      : replace_(replace), random_(random) {
    description_.space.fields = {{"key", schema::Type::unsigned_integer},
                                 {"value", schema::Type::unsigned_integer}};
    description_.space.indexes = {{"primary", true, false, {{0}}}, {"value", false, false, {{1}}}};
    description_.any_order = sorted;
    description_.pace = {.batch_rows = 7, .depth = 5};
  }

  Table table;

  void write(std::size_t /*lane*/, target::Rows rows,
             std::function<void(target::Outcome)> done) override {
    waiting_.push_back({rows, std::move(done)});
  }
  void recover() override {}

  std::vector<target::Finding> look_up(target::Rows rows) override {
    std::vector<target::Finding> findings;
    for (const Row* row : rows) {
      const auto found = table.find(row->tuple[1]);
      findings.push_back(found == table.end()          ? target::Finding::nothing
                         : found->second == row->tuple ? target::Finding::same_row
                                                       : target::Finding::other_row);
    }
    return findings;
  }

  void answer_one() {
    if (waiting_.empty()) {
      return;
    }
    std::ranges::shuffle(waiting_, random_);
    const auto [rows, done] = waiting_.back();
    waiting_.pop_back();
    const auto fate = random_() % 16;
    target::Outcome outcome;
    for (std::size_t index = 0; fate > 1 && index < rows.size(); ++index) {
      if (replace_ || !table.contains(rows[index]->tuple[1])) {
        table[rows[index]->tuple[1]] = rows[index]->tuple;
      } else if (fate != 2) {
        outcome.add_error(index, iproto::code::kDuplicate, "duplicate");
      }
    }
    if (fate <= 2) {
      outcome.fail({.effect = fate == 0 ? Trouble::Effect::not_written : Trouble::Effect::unknown});
    }
    done(std::move(outcome));
  }

 private:
  bool replace_;
  std::mt19937& random_;
  std::vector<std::pair<target::Rows, std::function<void(target::Outcome)>>> waiting_;
};

}  // namespace

TEST_CASE("whatever is lost or reordered, the result is that of one row after another") {
  base::set_verbosity(base::Verbosity::quiet);
  const unsigned seed = GENERATE(range(0U, 40U));
  const bool replace = seed % 2 == 0;
  std::mt19937 random(seed);
  UnreliableTarget server(replace, seed % 4 < 2, random);
  const target::Options target_options{.replace = replace};
  const batch::Options options{.error_budget = {}, .retry = {.limit = 100, .max_interval = {}}};

  std::vector<std::string> tuples(600);
  auto chunk = std::make_unique<batch::RowChunk>();
  chunk->origin = std::make_shared<base::Origin>();
  Table expected;
  std::vector<Row::State> expected_states;
  for (std::string& tuple : tuples) {
    tuple = iproto::pack_array(random() % 120, random());
    chunk->rows.push_back({.position = chunk->rows.size() + 1, .tuple = tuple});
    const bool stored = replace || !expected.contains(tuple[1]);
    expected_states.push_back(stored ? Row::State::stored : Row::State::rejected);
    if (stored) {
      expected[tuple[1]] = tuple;
    }
  }
  batch::Keyer(server.description(), options).apply(*chunk);

  const std::atomic<bool> interrupted = false;
  iproto::Loop loop(interrupted);
  batch::Batcher batcher(server, loop, target_options, options, {}, {});
  batcher.admit(std::move(chunk));
  batcher.close_input();
  std::vector<Row::State> states;
  const auto take = [&](const base::Origin&, std::span<Row> rows) {
    std::ranges::transform(rows, std::back_inserter(states), &Row::state);
  };
  while (!batcher.finished()) {
    batcher.advance(base::kLastLine);
    server.answer_one();
    batcher.hand_over({take, [](std::unique_ptr<batch::RowChunk>) {}});
  }
  CHECK(server.table == expected);
  CHECK(states == expected_states);
}

TEST_CASE("a sweep groups rows by locality, and keeps the order of those that share a key") {
  std::mt19937_64 random(GENERATE(range(0U, 5U)));
  std::vector<std::uint64_t> keys(30'000);
  std::ranges::generate(keys, random);
  std::vector<Row> rows(20'000);
  batch::Sweep sweep(0, 16);
  std::deque<Row*> sent;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    rows[index] = {.position = index,
                   .key = keys[random() % keys.size()],
                   .locality = static_cast<std::uint32_t>(random() % 50)};
    sweep.add(rows[index]);
    sweep.fill(sent, index < 1000 ? 0 : index - 1000);
  }
  sweep.fill(sent, rows.size() + 1);

  REQUIRE(std::set(sent.begin(), sent.end()).size() == rows.size());
  REQUIRE(sent.size() == rows.size());
  std::map<std::uint64_t, base::Position> latest;
  std::size_t overtaken = 0;
  std::size_t runs = 0;
  for (std::size_t index = 0; index < sent.size(); ++index) {
    const Row& row = *sent[index];
    overtaken += std::exchange(latest[row.key], row.position) > row.position ? 1 : 0;
    runs += index == 0 || sent[index - 1]->locality != row.locality ? 1 : 0;
  }
  CHECK(overtaken == 0);
  CHECK(runs < rows.size() / 5);
}

TEST_CASE("buckets that follow each other to a router lie on different storages") {
  constexpr std::uint32_t kBuckets = 3000;
  target::Description router;
  router.space.fields = {{"key", schema::Type::unsigned_integer},
                         {"bucket_id", schema::Type::unsigned_integer}};
  router.space.indexes = {{"primary", true, false, {{0}}}};
  router.space.bucket_field = 1;
  router.sharding = {.bucket_count = kBuckets};
  router.through_lua = true;
  std::deque<std::string> tuples;
  batch::RowChunk chunk;
  for (std::uint32_t bucket = 1; bucket <= kBuckets; ++bucket) {
    chunk.rows.push_back({.tuple = tuples.emplace_back(iproto::pack_array(bucket, bucket))});
    chunk.tuples.append(tuples.back());
  }
  const batch::Options options;
  batch::Keyer(router, options).apply(chunk);
  std::ranges::sort(chunk.rows, {}, &Row::locality);

  // vshard gives each of two new storages one half of the ids.
  std::size_t streak = 0;
  std::size_t longest = 0;
  bool was_first_half = false;
  for (const Row& row : chunk.rows) {
    const bool first_half = row.bucket <= kBuckets / 2;
    streak = std::exchange(was_first_half, first_half) == first_half ? streak + 1 : 1;
    longest = std::max(longest, streak);
  }
  CHECK(longest <= 4);
}

TEST_CASE("a key set agrees with std::set, also where keys share slots") {
  std::mt19937_64 random(1);
  batch::KeySet keys;
  std::set<std::uint64_t> model;
  bool agreed = true;
  for (int step = 0; step < 50'000; ++step) {
    const std::uint64_t key = (random() % 40 << 20U) + 1020 + random() % 8;
    agreed = agreed && keys.contains(key) == model.contains(key);
    if (random() % 2 == 0) {
      keys.insert(key);
      model.insert(key);
    } else {
      keys.erase(key);
      model.erase(key);
    }
  }
  CHECK(agreed);
}
