#include <tuple>

#include "io/http/body.hpp"
#include "io/layers.hpp"

namespace ttbulk::io {
namespace {

constexpr std::uint64_t kBytesBetweenMarks = std::uint64_t{1} << 20U;

// Leaves digests behind as it reads. Where an earlier reader has left some, it hands out no byte
// before the next one has matched, so two passes agree even if the server has no validator.
class Download final : public Stream {
 public:
  Download(const std::string& name, const RemoteOptions& remote,
           std::atomic<std::uint64_t>& bytes_read, Stopping stopping)
      : body_(name, remote, std::move(stopping)), bytes_read_(bytes_read) {}

  ~Download() override { std::ignore = leave_mark(); }

  std::size_t read(char* into, std::size_t count) override {
    if (unread_.empty()) {
      const auto mark = body_.version().mark_after(body_.offset());
      unread_ = mark ? read_to(*mark) : body_.read(kBytesBetweenMarks);
      if (mark || unread_.empty() || body_.offset() - marked_ >= kBytesBetweenMarks) {
        body_.require(leave_mark());
      }
    }
    const std::size_t got = unread_.copy(into, count);
    unread_.remove_prefix(got);
    bytes_read_.fetch_add(got, std::memory_order_relaxed);
    return got;
  }

  // As with a file, how it is read must not depend on timing.
  bool ready(std::chrono::milliseconds /*patience*/) override { return true; }

 private:
  std::string_view read_to(std::uint64_t mark) {
    held_.clear();
    while (body_.offset() < mark) {
      const std::string_view piece = body_.read(mark - body_.offset());
      body_.require(!piece.empty());
      held_.append(piece);
    }
    return held_.view();
  }

  bool leave_mark() {
    marked_ = body_.offset();
    return body_.version().admit_mark(marked_, body_.digest());
  }

  Body body_;
  std::atomic<std::uint64_t>& bytes_read_;
  base::Buffer held_;
  std::string_view unread_;
  std::uint64_t marked_ = 0;
};

}  // namespace

std::unique_ptr<Stream> open_download(const std::string& name, const RemoteOptions& remote,
                                      std::atomic<std::uint64_t>& bytes_read, Stopping stopping) {
  return std::make_unique<Download>(name, remote, bytes_read, std::move(stopping));
}

}  // namespace ttbulk::io
