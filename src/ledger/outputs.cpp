#include "ttbulk/ledger/outputs.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "ttbulk/base/log.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/ledger/progress.hpp"

namespace ttbulk::ledger {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kWriteSize = std::size_t{64} << 10U;
constexpr std::size_t kMostCached = std::size_t{8} << 20U;
// The error file has the whole record.
constexpr std::size_t kLongestLogged = 2000;

std::string excerpt(std::string_view text) {
  return base::printable(text.substr(0, kLongestLogged)) +
         (text.size() > kLongestLogged ? "..." : "");
}

std::string_view without_line_ending(std::string_view text) {
  return text.substr(0, text.find_last_not_of("\r\n") + 1);
}

}  // namespace

void BufferedFile::write(std::string_view bytes) {
  if (pending_.size() + bytes.size() < kWriteSize) {
    pending_.append(bytes);
    return;
  }
  flush();
  pass_on(bytes);
}

void BufferedFile::flush() {
  const std::string_view bytes = pending_.view();
  pending_.clear();
  pass_on(bytes);
}

// These files are as large as the input and seldom read, so they should not crowd the page cache.
void BufferedFile::pass_on(std::string_view bytes) {
  file_.write(bytes);
  cached_ += bytes.size();
  if (cached_ >= kMostCached) {
    file_.release_cache();
    cached_ = 0;
  }
}

RecordFiles::RecordFiles(const Paths& paths, std::string name,
                         const std::vector<std::string>& inputs, bool drafts)
    : paths_(paths), name_(std::move(name)), inputs_(inputs), drafts_(drafts) {}

void RecordFiles::select(const base::Origin& origin) {
  const auto [entry, is_new] =
      files_.try_emplace({origin.extension, std::string(without_line_ending(origin.header))});
  if (is_new) {
    entry->second = fresh_path(origin.extension);
  } else if (entry->second == current_path_) {
    return;
  }
  flush();
  current_path_ = entry->second;
  // A new file rather than an emptied one: the old one may be what a pipe is feeding us from.
  if (is_new && fs::is_regular_file(fs::symlink_status(current_path_))) {
    fs::remove(current_path_);
  }
  current_.emplace(
      drafts_ && !fs::is_other(current_path_) ? draft_of(current_path_) : current_path_,
      O_WRONLY | O_CREAT | (is_new ? O_TRUNC : O_APPEND));
  if (is_new) {
    written_.push_back(current_path_);
    write(origin.header);
  }
}

fs::path RecordFiles::fresh_path(const std::string& extension) {
  for (unsigned number = 1;; ++number) {
    fs::path path = paths_.records(name_, extension, number);
    if (is_input(path, inputs_)) {
      base::notice(fmt::format("{} is an input, so it is left as it is", path.string()));
    } else if (fs::is_other(path) || !std::ranges::contains(written_, path.string())) {
      return path;
    }
  }
}

void RecordFiles::flush() {
  if (current_) {
    current_->flush();
  }
}

RejectLog::RejectLog(const fs::path& path, std::string_view heading)
    : file_(path, O_WRONLY | O_CREAT | O_APPEND) {
  note(heading);
}

void RejectLog::add(const base::Row& row, std::string_view file, std::string_view time) {
  file_.write(fmt::format(
      "timestamp: {}\n{}line position: {}\nproblem record: {}\nerror description: {}\n\n", time,
      file.empty() ? "" : fmt::format("file: {}\n", base::printable(file)),
      base::line_of(row.position), excerpt(without_line_ending(row.original)),
      excerpt(*row.reason)));
}

void RejectLog::note(std::string_view message) {
  file_.write(fmt::format("# {} {}\n\n", timestamp_now(), base::printable(message)));
}

}  // namespace ttbulk::ledger
