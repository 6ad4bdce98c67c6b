#include "ttbulk/ledger/paths.hpp"

#include <algorithm>
#include <cctype>

#include "ttbulk/base/error.hpp"

namespace ttbulk::ledger {
namespace {

namespace fs = std::filesystem;

fs::path decorated(fs::path path, const std::string& infix, const std::string& extension) {
  // A device or a pipe is written to as it is.
  if (std::error_code absent; fs::is_other(fs::status(path, absent))) {
    return path;
  }
  if (path.extension() == extension) {
    path.replace_extension();
  }
  return path += infix + extension;
}

// What tags, numbers and the dates of files set aside look like.
bool is_infix(std::string_view part) {
  return !part.empty() && std::isdigit(static_cast<unsigned char>(part.front())) != 0 &&
         part.find_first_not_of("0123456789of-") == std::string_view::npos;
}

bool is_suffix(const fs::path& extension) {
  return extension == ".lock" || extension == ".tmp" || extension == ".staged";
}

fs::path bare_name(const fs::path& path) {
  fs::path name = path.filename();
  while (is_suffix(name.extension())) {
    name.replace_extension();
  }
  name.replace_extension();
  while (name.has_extension() && is_infix(name.extension().string().substr(1))) {
    name.replace_extension();
  }
  return name;
}

}  // namespace

fs::path draft_of(fs::path path) { return path += ".staged"; }

Paths::Paths(Options options)
    : options_(std::move(options)),
      log_(decorated(options_.state_dir / options_.log, options_.tag, ".log")) {
  const fs::path progress = options_.progress.value_or(options_.state_dir / "progress.json");
  progress_ = decorated(progress, options_.tag, progress.extension());
  if (options_.success &&
      records(*options_.success, ".csv", 1) == records(options_.error, ".csv", 1) &&
      !fs::is_other(options_.state_dir / options_.error)) {
    throw base::UsageError("--success and --error name the same file");
  }
}

fs::path Paths::records(const std::string& name, const std::string& extension,
                        unsigned number) const {
  return decorated(options_.state_dir / name,
                   options_.tag + (number > 1 ? "." + std::to_string(number) : ""), extension);
}

bool Paths::is_own(const fs::path& path) const {
  const std::string extension = path.extension();
  std::vector<fs::path> own = {progress_, records(options_.error, extension, 1)};
  if (extension == ".log") {
    own.push_back(log_);
  }
  if (options_.success) {
    own.push_back(records(*options_.success, extension, 1));
  }
  return std::ranges::any_of(own, [&](const fs::path& candidate) {
    std::error_code absent;
    const bool same_kind = candidate.extension() == extension || is_suffix(extension);
    return same_kind && bare_name(candidate) == bare_name(path) &&
           fs::equivalent(fs::absolute(candidate).parent_path(), fs::absolute(path).parent_path(),
                          absent);
  });
}

bool is_input(const fs::path& path, const std::vector<std::string>& inputs) {
  std::error_code absent;
  return fs::is_regular_file(path, absent) &&
         std::ranges::any_of(inputs, [&](const std::string& input) {
           return fs::equivalent(path, input == "-" ? "/dev/stdin" : input, absent);
         });
}

}  // namespace ttbulk::ledger
