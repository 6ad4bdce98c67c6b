#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ttbulk::ledger {

struct Options {
  std::filesystem::path state_dir;
  // Unset: no success file.
  std::optional<std::string> success = "success";
  std::string error = "error";
  std::string log = "import";
  // Unset: progress.json in the state directory.
  std::optional<std::filesystem::path> progress;
  // Goes before each extension, to keep parts apart: ".2of4".
  std::string tag;
  // Success files are written under draft_of() their names, as their rows are not committed yet.
  bool drafts = false;
};

// Where a file waits while what it says is not yet true.
[[nodiscard]] std::filesystem::path draft_of(std::filesystem::path path);

// Where a run's files go.
class Paths {
 public:
  explicit Paths(Options options);

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const std::filesystem::path& progress() const { return progress_; }
  [[nodiscard]] const std::filesystem::path& log() const { return log_; }
  // A success or error file. Further ones of a run are told apart by `number`, from 2.
  [[nodiscard]] std::filesystem::path records(const std::string& name, const std::string& extension,
                                              unsigned number) const;

  // Whether this or another run with these names may have written `path`.
  [[nodiscard]] bool is_own(const std::filesystem::path& path) const;

 private:
  Options options_;
  std::filesystem::path progress_;
  std::filesystem::path log_;
};

// Whether `path` is one of `inputs`, by whatever name; "-" is standard input.
[[nodiscard]] bool is_input(const std::filesystem::path& path,
                            const std::vector<std::string>& inputs);

}  // namespace ttbulk::ledger
