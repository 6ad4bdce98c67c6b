#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "io/sink.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/file.hpp"

namespace ttbulk::io {
namespace {

namespace fs = std::filesystem;

// An older file's permissions, or those that open() would give a new one.
mode_t permissions_for(const fs::file_status& older) {
  const mode_t mask = ::umask(0);
  ::umask(mask);
  return fs::exists(older) ? static_cast<mode_t>(older.permissions()) : 0666 & ~mask;
}

class FileSink final : public Sink {
 public:
  explicit FileSink(const std::string& name) {
    std::error_code unknown;
    const fs::file_status older = fs::status(name, unknown);
    if (name == "-" || name == "/dev/stdout") {
      file_ = base::File(::dup(STDOUT_FILENO), "standard output");
    } else if (fs::exists(older) && !fs::is_regular_file(older)) {
      file_ = base::File(name, O_WRONLY);
    } else {
      final_path_ = fs::exists(older) ? fs::canonical(name) : fs::path(name);
      std::string draft = final_path_.parent_path() / ".ttbulk-export-XXXXXX";
      const int descriptor = ::mkostemp(draft.data(), O_CLOEXEC);
      if (descriptor < 0) {
        base::throw_errno("create", name);
      }
      file_ = base::File(descriptor, name);
      draft_path_ = draft;
      ::fchmod(descriptor, permissions_for(older));
    }
  }

  ~FileSink() override {
    if (!draft_path_.empty()) {
      ::unlink(draft_path_.c_str());
    }
  }

  void write(std::string_view bytes) override { file_.write(bytes); }

  void finish() override {
    if (!draft_path_.empty()) {
      file_.sync();
      if (::rename(draft_path_.c_str(), final_path_.c_str()) != 0) {
        base::throw_errno("create", file_.name());
      }
      draft_path_.clear();
    }
  }

 private:
  base::File file_{-1, ""};
  fs::path final_path_;
  // Empty unless there is a file to rename or to remove.
  std::string draft_path_;
};

}  // namespace

std::unique_ptr<Sink> open_file_sink(const std::string& name) {
  return std::make_unique<FileSink>(name);
}

}  // namespace ttbulk::io
