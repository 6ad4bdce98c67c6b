#include "ttbulk/io/output.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#define ZLIB_CONST
#include <zlib.h>

#include <cstdlib>
#include <filesystem>
#include <new>
#include <vector>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/file.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBlockBytes = std::size_t{128} << 10U;

class Compressor {
 public:
  virtual ~Compressor() = default;
  virtual void write(std::string_view bytes, bool last, base::File& file) = 0;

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

  void write(std::string_view bytes, bool last, base::File& file) override {
    stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream_.avail_in = static_cast<uInt>(bytes.size());
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(block_.data());
      stream_.avail_out = static_cast<uInt>(block_.size());
      deflate(&stream_, last ? Z_FINISH : Z_NO_FLUSH);
      file.write({block_.data(), block_.size() - stream_.avail_out});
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

  void write(std::string_view bytes, bool last, base::File& file) override {
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    for (std::size_t held = 1; in.pos < in.size || (last && held != 0);) {
      ZSTD_outBuffer out{block_.data(), block_.size(), 0};
      held = ZSTD_compressStream2(context_.get(), &out, &in, last ? ZSTD_e_end : ZSTD_e_continue);
      if (ZSTD_isError(held) != 0) {
        throw base::Error(fmt::format("cannot write {}: {}", file.name(), ZSTD_getErrorName(held)));
      }
      file.write({block_.data(), out.pos});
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

// An older file's permissions, or those that open() would give a new one.
mode_t permissions_for(const fs::file_status& older) {
  const mode_t mask = ::umask(0);
  ::umask(mask);
  return fs::exists(older) ? static_cast<mode_t>(older.permissions()) : 0666 & ~mask;
}

}  // namespace

struct Output::State {
  std::unique_ptr<Compressor> compressor;
  base::File file{-1, ""};
  fs::path final_path;
  // Empty unless there is a file to rename or to remove.
  std::string draft_path;
};

Output::Output(const std::string& name) : state_(new State{compressor_for(name)}) {
  State& state = *state_;
  std::error_code unknown;
  const fs::file_status older = fs::status(name, unknown);
  if (name == "-" || name == "/dev/stdout") {
    state.file = base::File(::dup(STDOUT_FILENO), "standard output");
  } else if (fs::exists(older) && !fs::is_regular_file(older)) {
    state.file = base::File(name, O_WRONLY);
  } else {
    state.final_path = fs::exists(older) ? fs::canonical(name) : fs::path(name);
    std::string draft = state.final_path.parent_path() / ".ttbulk-export-XXXXXX";
    const int descriptor = ::mkostemp(draft.data(), O_CLOEXEC);
    if (descriptor < 0) {
      base::throw_errno("create", name);
    }
    state.file = base::File(descriptor, name);
    state.draft_path = draft;
    ::fchmod(descriptor, permissions_for(older));
  }
}

Output::~Output() {
  if (!state_->draft_path.empty()) {
    ::unlink(state_->draft_path.c_str());
  }
}

void Output::write(std::string_view bytes) {
  base::File& file = state_->file;
  state_->compressor ? state_->compressor->write(bytes, false, file) : file.write(bytes);
}

void Output::finish() {
  State& state = *state_;
  base::File& file = state.file;
  if (state.compressor) {
    state.compressor->write({}, true, file);
  }
  if (!state.draft_path.empty()) {
    file.sync();
    if (::rename(state.draft_path.c_str(), state.final_path.c_str()) != 0) {
      base::throw_errno("create", file.name());
    }
    state.draft_path.clear();
  }
}

}  // namespace ttbulk::io
