#pragma once

#include <atomic>
#include <exception>
#include <filesystem>
#include <functional>
#include <optional>
#include <thread>

#include "ttbulk/base/file.hpp"
#include "ttbulk/ledger/progress.hpp"

namespace ttbulk::ledger {

// Sole use of a progress file for as long as it lives, and durable writes to it.
class ProgressFile {
 public:
  // Throws if another run holds the file. `saved` is called, on another thread, after each
  // save_in_background().
  ProgressFile(std::filesystem::path path, std::function<void()> saved);
  ~ProgressFile();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path directory() const {
    return std::filesystem::absolute(path_).parent_path();
  }
  [[nodiscard]] std::optional<Progress> load() const;
  // Has the first save keep the file that is there now, if its job is unfinished.
  void keep_if_unfinished() { keep_unfinished_ = true; }

  // Once `progress` is on the disk, horizon() returns `horizon`. Only while not busy().
  void save_in_background(Progress progress, base::Position horizon);
  [[nodiscard]] bool busy() const { return busy_; }
  // Throws if a save failed.
  [[nodiscard]] base::Position horizon() const;

  void save(const Progress& progress);
  // Removes the file, or sets it aside if its job is unfinished.
  void discard();

  // From now on saves stay in memory, as the rows that they speak of are only staged.
  void hold_back() { holding_back_ = true; }
  // Ends that, and returns the last such save, with the reserved keys of them all.
  [[nodiscard]] Progress take_held();

  // The draft is the progress that will be true once the staged rows are committed.
  [[nodiscard]] std::optional<Progress> load_draft() const;
  void save_draft(const Progress& progress);
  // Gives the draft and its success files their real names.
  void publish(Progress draft);
  void discard_draft(const Progress& draft);

 private:
  void write(const Progress& progress);
  void set_aside_unfinished() const;
  void wait_for_background();

  std::filesystem::path path_;
  base::File lock_;
  std::function<void()> saved_;
  bool keep_unfinished_ = false;
  bool holding_back_ = false;
  Progress held_;
  std::atomic<base::Position> horizon_ = 0;
  // The background thread owns `failure_` while this is set.
  std::atomic<bool> busy_ = false;
  std::exception_ptr failure_;
  std::jthread background_;
};

}  // namespace ttbulk::ledger
