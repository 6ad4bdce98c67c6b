#include "ttbulk/reader/input.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <limits>
#include <optional>
#include <set>
#include <utility>

#include "reader/file_reader.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/io/open.hpp"

namespace ttbulk::reader {
namespace {

// Unset if any of them is a pipe.
std::optional<std::uint64_t> total_size(const std::vector<std::string>& names) {
  std::uint64_t total = 0;
  for (const std::string& name : names) {
    struct stat status {};
    const int result = name == "-" ? ::fstat(STDIN_FILENO, &status) : ::stat(name.c_str(), &status);
    if (result != 0 || !S_ISREG(status.st_mode)) {
      return std::nullopt;
    }
    total += static_cast<std::uint64_t>(status.st_size);
  }
  return total;
}

}  // namespace

struct Input::State {
  std::vector<std::string> names;
  std::shared_ptr<const Setup> setup;
  std::optional<std::uint64_t> total_bytes;
  std::uint64_t records_left = 0;
  std::atomic<std::uint64_t> bytes_read = 0;
  std::set<std::string> told;
  std::uint32_t opened = 0;
  std::optional<FileReader> file;

  void open_next_file() {
    const std::string& name = names[opened];
    file.emplace(setup, opened++, name, bytes_read, [this, &name](const std::string& assumption) {
      if (!setup->hints.quiet && told.insert(assumption).second) {
        base::notice(fmt::format("{}: {}", io::shown_name(name), assumption));
      }
    });
  }
};

Input::Input(std::vector<std::string> names, Options options, Hints hints, std::stop_token stop)
    : state_(std::make_unique<State>()) {
  check(options);
  state_->total_bytes = total_size(names);
  state_->names = std::move(names);
  state_->records_left = options.limit.value_or(std::numeric_limits<std::uint64_t>::max());
  std::vector<FixedColumn> columns = fixed_columns(options);
  state_->setup = std::make_shared<const Setup>(
      Setup{std::move(options), std::move(hints), std::move(columns), std::move(stop)});
}

Input::~Input() = default;

bool Input::next(RecordChunk& chunk) {
  State& state = *state_;
  while (state.records_left != 0 && (state.file || state.opened < state.names.size())) {
    const bool first_chunk = !state.file;
    if (first_chunk) {
      state.open_next_file();
    }
    const bool more = state.file->next(
        chunk, std::min<std::uint64_t>(state.records_left, state.setup->options.chunk_records));
    state.records_left -= chunk.records.size();
    if (!more) {
      state.file.reset();
    }
    if (more || first_chunk) {
      return true;
    }
  }
  return false;
}

double Input::fraction_read() const {
  if (!state_->total_bytes) {
    return -1;
  }
  const std::uint64_t read = state_->bytes_read.load(std::memory_order_relaxed);
  const std::uint64_t total = *state_->total_bytes;
  return read >= total ? 1 : static_cast<double>(read) / static_cast<double>(total);
}

}  // namespace ttbulk::reader
