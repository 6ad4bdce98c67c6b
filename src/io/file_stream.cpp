#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "io/layers.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/file.hpp"
#include "ttbulk/io/open.hpp"
#include "ttbulk/io/spool.hpp"

namespace ttbulk::io {
namespace {

constexpr std::chrono::milliseconds kStopCheckInterval{25};
constexpr int kPipeBytes = 1 << 20;

base::File open_descriptor(const std::string& path) {
  if (path == "-") {
    return {::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), shown_name(path)};
  }
  // Without O_NONBLOCK, opening a named pipe would wait for its writer, deaf to a stop.
  return {path, O_RDONLY | O_NONBLOCK};
}

class FileStream final : public Stream {
 public:
  FileStream(const std::string& path, std::atomic<std::uint64_t>& bytes_read, std::stop_token stop,
             std::stop_token abandon)
      : file_(open_descriptor(path)),
        bytes_read_(bytes_read),
        stop_(std::move(stop)),
        abandon_(std::move(abandon)) {
    struct stat status{};
    if (::fstat(file_.descriptor(), &status) != 0) {
      base::throw_errno("read", file_.name());
    }
    regular_ = S_ISREG(status.st_mode);
#ifdef F_SETPIPE_SZ
    if (S_ISFIFO(status.st_mode)) {
      // Lets the writer run a few chunks ahead. A refusal only costs speed.
      ::fcntl(file_.descriptor(), F_SETPIPE_SZ, kPipeBytes);
    }
#endif
  }

  std::size_t read(char* into, std::size_t count) override {
    do {
      if (stop_.stop_requested() || abandon_.stop_requested()) {
        throw base::Interrupted();
      }
    } while (!ready(kStopCheckInterval));
    const std::size_t got = file_.read(into, count);
    bytes_read_.fetch_add(got, std::memory_order_relaxed);
    return got;
  }

  bool ready(std::chrono::milliseconds patience) override {
    if (regular_) {
      return true;
    }
    pollfd wanted{.fd = file_.descriptor(), .events = POLLIN};
    const int events = ::poll(&wanted, 1, static_cast<int>(patience.count()));
    if (events < 0 && errno != EINTR) {
      base::throw_errno("read", file_.name());
    }
    return events > 0;
  }

 private:
  base::File file_;
  std::atomic<std::uint64_t>& bytes_read_;
  std::stop_token stop_;
  std::stop_token abandon_;
  bool regular_ = false;
};

}  // namespace

std::unique_ptr<Stream> open_file(const std::string& path, std::atomic<std::uint64_t>& bytes_read,
                                  std::stop_token stop, std::stop_token abandon) {
  if (is_spooled(path)) {
    return open_spooled(path, bytes_read);
  }
  return std::make_unique<FileStream>(path, bytes_read, std::move(stop), std::move(abandon));
}

}  // namespace ttbulk::io
