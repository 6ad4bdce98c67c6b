#include "ttbulk/ledger/progress_file.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <utility>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/ledger/paths.hpp"

namespace ttbulk::ledger {
namespace {

namespace fs = std::filesystem;

// The kernel drops the lock with its process, so a file left by a kill holds nobody up.
base::File take_lock(const fs::path& progress) {
  if (progress.has_parent_path()) {
    fs::create_directories(progress.parent_path());
  }
  for (;;) {
    base::File lock(progress.string() + ".lock", O_RDWR | O_CREAT);
    if (::flock(lock.descriptor(), LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) {
        base::throw_errno("lock", lock.name());
      }
      const std::string holder = lock.read_all();
      throw base::Error(fmt::format(
          "{} is in use by another run{}{}; wait for it, or give this job its own --state-dir",
          progress.string(), holder.empty() ? "" : ": ", holder.substr(0, holder.find('\n'))));
    }
    // Its last holder may have removed the file between our opening and locking it.
    struct stat status{};
    if (::fstat(lock.descriptor(), &status) != 0 || status.st_nlink != 0) {
      std::array<char, 256> host{};
      ::gethostname(host.data(), host.size() - 1);
      lock.write(
          fmt::format("process {} on {}, since {}\n", ::getpid(), host.data(), timestamp_now()));
      return lock;
    }
  }
}

std::optional<Progress> read(const fs::path& path) {
  if (!fs::exists(path)) {
    return std::nullopt;
  }
  return parse_progress(base::File(path, O_RDONLY).read_all(), path.string());
}

// Returns the temporary file's name.
fs::path write_beside(const fs::path& path, const Progress& progress) {
  fs::path temporary = path.string() + ".tmp";
  try {
    base::File file(temporary, O_WRONLY | O_CREAT | O_TRUNC);
    write_json(progress, [&](std::string_view piece) { file.write(piece); });
    file.sync();
  } catch (const base::Error&) {
    ::unlink(temporary.c_str());
    throw;
  }
  return temporary;
}

void rename_durably(const fs::path& from, const fs::path& to) {
  fs::rename(from, to);
  base::File(fs::absolute(to).parent_path(), O_RDONLY | O_DIRECTORY).sync();
}

}  // namespace

ProgressFile::ProgressFile(fs::path path, std::function<void()> saved)
    : path_(std::move(path)), lock_(take_lock(path_)), saved_(std::move(saved)) {}

ProgressFile::~ProgressFile() {
  wait_for_background();
  ::unlink(lock_.name().c_str());
}

std::optional<Progress> ProgressFile::load() const { return read(path_); }

void ProgressFile::save_in_background(Progress progress, base::Position horizon) {
  wait_for_background();
  busy_ = true;
  background_ = std::jthread([this, horizon, progress = std::move(progress)] {
    try {
      write(progress);
      horizon_ = horizon;
    } catch (const std::exception&) {
      failure_ = std::current_exception();
    }
    busy_ = false;
    saved_();
  });
}

base::Position ProgressFile::horizon() const {
  if (!busy_ && failure_) {
    std::rethrow_exception(failure_);
  }
  return horizon_;
}

void ProgressFile::save(const Progress& progress) {
  wait_for_background();
  write(progress);
}

void ProgressFile::discard() {
  set_aside_unfinished();
  fs::remove(path_);
}

void ProgressFile::wait_for_background() {
  if (background_.joinable()) {
    background_.join();
  }
}

Progress ProgressFile::take_held() {
  wait_for_background();
  holding_back_ = false;
  horizon_ = 0;
  return std::exchange(held_, {});
}

std::optional<Progress> ProgressFile::load_draft() const {
  std::optional<Progress> draft = read(draft_of(path_));
  if (draft && !draft->binding) {
    throw base::Error(fmt::format("{} was not written by an atomic load; move it away",
                                  draft_of(path_).string()));
  }
  return draft;
}

void ProgressFile::save_draft(const Progress& progress) {
  rename_durably(write_beside(path_, progress), draft_of(path_));
}

// The draft goes last, so that the next run repeats whatever a kill has cut short.
void ProgressFile::publish(Progress draft) {
  for (const std::string& name : std::exchange(draft.drafts, {})) {
    if (fs::exists(draft_of(name))) {
      fs::rename(draft_of(name), name);
    }
  }
  draft.staging.clear();
  save(draft);
  discard_draft(draft);
}

void ProgressFile::discard_draft(const Progress& draft) {
  for (const std::string& name : draft.drafts) {
    fs::remove(draft_of(name));
  }
  fs::remove(draft_of(path_));
}

void ProgressFile::write(const Progress& progress) {
  if (holding_back_) {
    std::vector<base::KeyBlock> keys = std::move(held_.reserved_keys);
    const std::vector<base::KeyBlock>& latest = progress.reserved_keys;
    while (!keys.empty() && !latest.empty() && keys.back().first_line >= latest[0].first_line) {
      keys.pop_back();
    }
    keys.append_range(latest);
    held_ = progress;
    held_.reserved_keys = std::move(keys);
    return;
  }
  const fs::path written = write_beside(path_, progress);
  if (std::exchange(keep_unfinished_, false)) {
    set_aside_unfinished();
  }
  rename_durably(written, path_);
}

void ProgressFile::set_aside_unfinished() const {
  try {
    // A job that has stored nothing, or that empties its space, can always start from the top.
    if (const auto earlier = load(); !earlier || !earlier->has_work_left() ||
                                     (earlier->binding && !earlier->stored_any()) ||
                                     !earlier->emptied_by.empty()) {
      return;
    }
  } catch (const base::Error& unreadable) {
    base::detail(unreadable.what());
  }
  const std::string date = fmt::format("{:%Y%m%d-%H%M%S}", local_time(std::time(nullptr)));
  fs::path aside;
  for (unsigned number = 1; aside.empty() || fs::exists(aside); ++number) {
    aside = fs::path(path_).replace_extension(
        date + (number == 1 ? "" : fmt::format("-{}", number)) + path_.extension().string());
  }
  fs::rename(path_, aside);
  base::notice(
      fmt::format("the unfinished job in {} was set aside as {}", path_.string(), aside.string()));
}

}  // namespace ttbulk::ledger
