#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace ttbulk::batch {

// How many rejected rows a run goes on after. With neither set, any number.
struct ErrorBudget {
  std::optional<std::uint64_t> rows;
  std::optional<double> percent;

  [[nodiscard]] bool is_exceeded(std::uint64_t errors, std::uint64_t rows_seen) const;
};

struct RetryPolicy {
  // With the default intervals, about a minute.
  unsigned limit = 17;
  std::chrono::duration<double> interval{0.1};
  std::chrono::duration<double> max_interval{5};
};

enum class OnDuplicate : std::uint8_t { reject, stop, skip };
enum class InDoubt : std::uint8_t { stop, resend, skip };
enum class GivenBuckets : std::uint8_t { check, keep };

// This run's share of the keys; `number` counts from 1.
struct Part {
  std::uint32_t number = 1;
  std::uint32_t count = 1;
};

struct Options {
  std::optional<std::size_t> batch_size;
  ErrorBudget error_budget{.rows = 0};
  OnDuplicate on_duplicate = OnDuplicate::reject;
  InDoubt in_doubt = InDoubt::stop;
  GivenBuckets given_buckets = GivenBuckets::check;
  Part part;
  RetryPolicy retry;
  // Rows a second.
  std::optional<double> rate_limit;
};

}  // namespace ttbulk::batch
