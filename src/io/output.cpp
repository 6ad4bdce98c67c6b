#include "ttbulk/io/output.hpp"

#include <fmt/core.h>
#include <zstd.h>

#define ZLIB_CONST
#include <zlib.h>

#include <filesystem>
#include <new>
#include <vector>

#include "io/sink.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/io/url.hpp"

namespace ttbulk::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBlockBytes = std::size_t{128} << 10U;

class Compressor {
 public:
  virtual ~Compressor() = default;
  virtual void write(std::string_view bytes, bool last, Sink& sink) = 0;

 protected:
  std::vector<char> block_ = std::vector<char>(kBlockBytes);
};

class Gzip final : public Compressor {
 public:
  Gzip() {
    constexpr int kWithGzipHeader = MAX_WBITS + 16;
    if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, kWithGzipHeader, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  ~Gzip() override { deflateEnd(&stream_); }

  void write(std::string_view bytes, bool last, Sink& sink) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream_.avail_in = static_cast<uInt>(bytes.size());
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(block_.data());
      stream_.avail_out = static_cast<uInt>(block_.size());
      deflate(&stream_, last ? Z_FINISH : Z_NO_FLUSH);
      sink.write({block_.data(), block_.size() - stream_.avail_out});
    } while (stream_.avail_out == 0);
  }

 private:
  z_stream stream_{};
};

class Zstd final : public Compressor {
 public:
  Zstd() {
    if (!context_) {
      throw std::bad_alloc();
    }
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  }

  void write(std::string_view bytes, bool last, Sink& sink) override {
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    for (std::size_t held = 1; in.pos < in.size || (last && held != 0);) {
      ZSTD_outBuffer out{block_.data(), block_.size(), 0};
      held = ZSTD_compressStream2(context_.get(), &out, &in, last ? ZSTD_e_end : ZSTD_e_continue);
      if (ZSTD_isError(held) != 0) {
        throw base::Error(fmt::format("cannot compress: {}", ZSTD_getErrorName(held)));
      }
      sink.write({block_.data(), out.pos});
    }
  }

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

std::unique_ptr<Compressor> compressor_for(const fs::path& name) {
  const auto ends_in = [&](std::string_view suffix) {
    return base::equal_ignoring_case(name.extension().native(), suffix);
  };
  if (ends_in(".gz") || ends_in(".gzip")) {
    return std::make_unique<Gzip>();
  }
  if (ends_in(".zst") || ends_in(".zstd")) {
    return std::make_unique<Zstd>();
  }
  for (const std::string_view other : {".bz2", ".xz", ".lz4", ".zip"}) {
    if (ends_in(other)) {
      throw base::UsageError(
          fmt::format("{} files are not written: use .gz or .zst, or - and a pipe", other));
    }
  }
  return nullptr;
}

std::unique_ptr<Sink> open_sink(const std::string& name, const RemoteOptions& remote,
                                Stopping stopping) {
  if (scheme_of(name) == Scheme::s3) {
    return open_upload(name, remote, std::move(stopping));
  }
  refuse_other_address(name, "write to a file, s3://BUCKET/KEY, or - and a pipe");
  return open_file_sink(name);
}

}  // namespace

struct Output::State {
  std::unique_ptr<Compressor> compressor;
  std::unique_ptr<Sink> sink;
};

Output::Output(const std::string& name, const RemoteOptions& remote, Stopping stopping)
    : state_(new State{compressor_for(name), open_sink(name, remote, std::move(stopping))}) {}

Output::~Output() = default;

void Output::write(std::string_view bytes) {
  Sink& sink = *state_->sink;
  state_->compressor ? state_->compressor->write(bytes, false, sink) : sink.write(bytes);
}

void Output::finish() {
  if (state_->compressor) {
    state_->compressor->write({}, true, *state_->sink);
  }
  state_->sink->finish();
}

}  // namespace ttbulk::io
