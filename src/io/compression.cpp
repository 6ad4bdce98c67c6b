#define ZLIB_CONST
#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <new>
#include <utility>

#include "io/filter.hpp"
#include "io/layers.hpp"
#include "ttbulk/base/error.hpp"

namespace ttbulk::io {
namespace {

// An archive is one member or several, back to back, and may end only between them.
class Archive : public Filter {
 public:
  Archive(std::unique_ptr<Stream> source, std::string name, std::string_view kind)
      : Filter(std::move(source)), name_(std::move(name)), kind_(kind) {}

 protected:
  // Sets damage_ rather than throw, so that what it wrote is still handed out.
  virtual std::size_t unpack(std::string_view& in, std::span<char> out) = 0;

  bool inside_member_ = false;
  std::string damage_;

 private:
  std::size_t step(std::string_view& in, std::span<char> out, bool last) final {
    if (!inside_member_) {
      // Tapes and some tools pad an archive with zeros.
      in.remove_prefix(std::min(in.find_first_not_of('\0'), in.size()));
    }
    const bool idle = !damage_.empty() || (!inside_member_ && in.empty());
    const std::size_t written = idle ? 0 : unpack(in, out);
    if (written == 0 && !damage_.empty()) {
      throw base::Error(
          fmt::format("cannot unpack {}: the {} archive is corrupt ({})", name_, kind_, damage_));
    }
    if (written == 0 && last && in.empty() && inside_member_) {
      throw base::Error(fmt::format("cannot unpack {}: the {} archive is cut short", name_, kind_));
    }
    return written;
  }

  std::string name_;
  std::string_view kind_;
};

class Gzip final : public Archive {
 public:
  Gzip(std::unique_ptr<Stream> source, std::string name)
      : Archive(std::move(source), std::move(name), "gzip") {
    constexpr int kGzipWrapper = 16;
    if (inflateInit2(&state_, MAX_WBITS + kGzipWrapper) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  ~Gzip() override { inflateEnd(&state_); }

 private:
  std::size_t unpack(std::string_view& in, std::span<char> out) override {
    state_.next_in = reinterpret_cast<const Bytef*>(in.data());
    state_.avail_in = static_cast<uInt>(in.size());
    state_.next_out = reinterpret_cast<Bytef*>(out.data());
    state_.avail_out = static_cast<uInt>(out.size());
    const int result = inflate(&state_, Z_NO_FLUSH);
    in.remove_prefix(in.size() - state_.avail_in);
    const std::size_t written = out.size() - state_.avail_out;
    inside_member_ = result != Z_STREAM_END;
    if (result == Z_STREAM_END) {
      inflateReset(&state_);
    } else if (result != Z_OK && result != Z_BUF_ERROR) {
      damage_ = state_.msg != nullptr ? state_.msg : zError(result);
    }
    return written;
  }

  z_stream state_{};
};

class Zstd final : public Archive {
 public:
  Zstd(std::unique_ptr<Stream> source, std::string name)
      : Archive(std::move(source), std::move(name), "zstd") {
    if (!state_) {
      throw std::bad_alloc();
    }
  }

 private:
  std::size_t unpack(std::string_view& in, std::span<char> out) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t result = ZSTD_decompressStream(state_.get(), &to, &from);
    in.remove_prefix(from.pos);
    inside_member_ = result != 0;
    if (ZSTD_isError(result) != 0) {
      damage_ = ZSTD_getErrorName(result);
    }
    return to.pos;
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> state_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

}  // namespace

std::unique_ptr<Stream> unpack_gzip(std::unique_ptr<Stream> source, std::string name) {
  return std::make_unique<Gzip>(std::move(source), std::move(name));
}

std::unique_ptr<Stream> unpack_zstd(std::unique_ptr<Stream> source, std::string name) {
  return std::make_unique<Zstd>(std::move(source), std::move(name));
}

}  // namespace ttbulk::io
