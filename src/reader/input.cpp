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
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/io/catalog.hpp"
#include "ttbulk/io/open.hpp"

namespace ttbulk::reader {
namespace {

// Unset for a pipe, and for a source that tells its size only once it is open.
std::optional<std::uint64_t> size_of(const std::string& name, const io::Catalog& catalog) {
  struct stat status{};
  const int result = name == "-" ? ::fstat(STDIN_FILENO, &status) : ::stat(name.c_str(), &status);
  return result == 0 && S_ISREG(status.st_mode) ? static_cast<std::uint64_t>(status.st_size)
                                                : catalog.size_of(name);
}

}  // namespace

struct Input::State {
  std::vector<std::string> names;
  std::shared_ptr<const Setup> setup;
  // Of the inputs whose size is known, and how many others there are.
  std::atomic<std::uint64_t> total_bytes = 0;
  std::atomic<std::size_t> unsized = 0;
  std::vector<bool> sized;
  std::uint64_t records_left = 0;
  std::atomic<std::uint64_t> bytes_read = 0;
  std::set<std::string> told;
  std::uint32_t opened = 0;
  std::optional<FileReader> file;

  void add_size(std::size_t index) {
    if (const auto size =
            sized[index] ? std::nullopt : size_of(names[index], *setup->options.remote.catalog)) {
      sized[index] = true;
      total_bytes += *size;
      --unsized;
    }
  }

  void open_next_file() {
    const std::string& name = names[opened];
    file.emplace(setup, opened++, name, bytes_read, [this, &name](const std::string& assumption) {
      if (!setup->hints.quiet && told.insert(assumption).second) {
        base::notice(fmt::format("{}: {}", io::shown_name(name), assumption));
      }
    });
    add_size(opened - 1);
  }
};

Input::Input(std::vector<std::string> names, Options options, Hints hints, std::stop_token stop)
    : state_(std::make_unique<State>()) {
  check(options);
  if (!(options.database.table + options.database.query).empty() &&
      std::ranges::none_of(names, is_database)) {
    throw base::UsageError("--table and --query apply to postgresql:// and MySQL dumps");
  }
  state_->unsized = names.size();
  state_->sized.resize(names.size());
  state_->names = std::move(names);
  state_->records_left = options.limit.value_or(std::numeric_limits<std::uint64_t>::max());
  std::vector<FixedColumn> columns = fixed_columns(options);
  state_->setup = std::make_shared<const Setup>(
      Setup{std::move(options), std::move(hints), std::move(columns), std::move(stop)});
  for (std::size_t index = 0; index < state_->names.size(); ++index) {
    state_->add_size(index);
  }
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
  if (state_->unsized != 0) {
    return -1;
  }
  const std::uint64_t read = state_->bytes_read.load(std::memory_order_relaxed);
  const std::uint64_t total = state_->total_bytes;
  return read >= total ? 1 : static_cast<double>(read) / static_cast<double>(total);
}

}  // namespace ttbulk::reader
