#include <algorithm>
#include <array>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "io/layers.hpp"
#include "ttbulk/base/buffer.hpp"

namespace ttbulk::io {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{128} << 10U;

// A ring of blocks: the thread fills them in turn, and read() empties them in the same order.
class ReadAhead final : public Stream {
 public:
  ReadAhead(std::unique_ptr<Stream> source, std::stop_source abandon)
      : source_(std::move(source)),
        abandon_(std::move(abandon)),
        thread_([this] { fill_blocks(); }) {}

  ~ReadAhead() override { abandon_.request_stop(); }

  std::size_t read(char* into, std::size_t count) override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return has_news(); });
    if (emptied_ == filled_) {
      if (failure_) {
        std::rethrow_exception(failure_);
      }
      return 0;
    }
    lock.unlock();
    const std::string_view block = blocks_[emptied_ % blocks_.size()].view();
    const std::size_t got = block.copy(into, count, taken_);
    taken_ += got;
    if (taken_ == block.size()) {
      taken_ = 0;
      update([this] { ++emptied_; });
    }
    return got;
  }

  bool ready(std::chrono::milliseconds patience) override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return has_news() || starved_; });
    return changed_.wait_for(lock, patience, [this] { return has_news(); });
  }

 private:
  [[nodiscard]] bool has_news() const { return emptied_ != filled_ || ended_; }

  template <typename Change>
  void update(const Change& change) {
    {
      const std::lock_guard lock(mutex_);
      change();
    }
    changed_.notify_all();
  }

  bool wait_for_room() {
    std::unique_lock lock(mutex_);
    return changed_.wait(lock, abandon_.get_token(),
                         [this] { return filled_ - emptied_ < blocks_.size(); });
  }

  void fill_blocks() {
    std::exception_ptr failure;
    try {
      while (wait_for_room()) {
        if (!source_->ready({})) {
          update([this] { starved_ = true; });
        }
        base::Buffer& block = blocks_[filled_ % blocks_.size()];
        block.clear();
        block.advance(source_->read(block.room(kBlockBytes), kBlockBytes));
        if (block.empty()) {
          break;
        }
        update([this] {
          ++filled_;
          starved_ = false;
        });
      }
    } catch (...) {
      failure = std::current_exception();
    }
    update([&] {
      failure_ = failure;
      ended_ = true;
    });
  }

  std::unique_ptr<Stream> source_;
  std::stop_source abandon_;
  std::array<base::Buffer, 16> blocks_;
  // How much of the oldest block read() has handed out.
  std::size_t taken_ = 0;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::size_t filled_ = 0;
  std::size_t emptied_ = 0;
  // The thread is waiting for another process, not working.
  bool starved_ = false;
  bool ended_ = false;
  std::exception_ptr failure_;

  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Stream> read_ahead(std::unique_ptr<Stream> source, std::stop_source abandon) {
  return std::make_unique<ReadAhead>(std::move(source), std::move(abandon));
}

}  // namespace ttbulk::io
