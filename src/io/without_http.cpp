#if !TTBULK_HTTP

#include "io/layers.hpp"
#include "io/sink.hpp"
#include "ttbulk/base/error.hpp"

namespace ttbulk::io {
namespace {

[[noreturn]] void refuse() {
  throw base::Error("this build has no HTTP and S3: build with -DTTBULK_HTTP=ON, or use a pipe");
}

}  // namespace

Objects list_objects(const std::string&, const RemoteOptions&, const Stopping&) { refuse(); }

std::unique_ptr<Stream> open_download(const std::string&, const RemoteOptions&,
                                      std::atomic<std::uint64_t>&, Stopping) {
  refuse();
}

std::unique_ptr<Sink> open_upload(const std::string&, const RemoteOptions&, Stopping) { refuse(); }

}  // namespace ttbulk::io

#endif
