#include <fmt/core.h>

#include <future>
#include <sstream>

#include "io/http/s3.hpp"
#include "io/sink.hpp"
#include "ttbulk/base/log.hpp"

namespace ttbulk::io {
namespace {

// S3 takes 10,000 parts. Doubling their size after each thousand reaches its largest object.
constexpr std::size_t kFirstPartBytes = std::size_t{8} << 20U;
constexpr std::size_t kPartsOfOneSize = 1000;
constexpr unsigned kAbortRetries = 2;

// A multipart upload. One part travels while the next is filled.
class Upload final : public Sink {
 public:
  Upload(const std::string& url, const RemoteOptions& remote, Stopping stopping)
      : url_(url),
        path_(parse_s3_url(url)),
        client_("write " + url, remote, [this, stopping = std::move(stopping)] {
          return abandoned_ || (stopping && stopping());
        }) {
    if (path_.key.empty() || path_.key.ends_with('/')) {
      throw base::UsageError(fmt::format("{} is a folder; give the object's whole key", url));
    }
    id_ = post({{"uploads", ""}}, "", "InitiateMultipartUploadResult")
              .first_child()
              .child_value("UploadId");
    if (id_.empty()) {
      client_.fail("the server did not start an upload");
    }
  }

  ~Upload() override {
    abandoned_ = true;
    if (sent_.valid()) {
      sent_.wait();
    }
    if (!finished_) {
      abort();
    }
  }

  void write(std::string_view bytes) override {
    filling_.append(bytes);
    if (filling_.size() >= kFirstPartBytes << (parts_ / kPartsOfOneSize)) {
      start_part();
    }
  }

  void finish() override {
    if (!filling_.empty() || parts_ == 0) {
      start_part();
    }
    await_part();
    std::ostringstream parts;
    receipts_.print(parts, "", pugi::format_raw);
    post({{"uploadId", id_}}, parts.view(), "CompleteMultipartUploadResult");
    finished_ = true;
  }

 private:
  pugi::xml_document post(std::map<std::string, std::string> query, std::string_view body,
                          std::string_view root) {
    const S3Call call{.method = "POST", .path = path_, .query = std::move(query), .body = body};
    return client_.persist([&] { return ask_s3(client_, call, root); });
  }

  void await_part() {
    if (sent_.valid()) {
      pugi::xml_node part = receipts_.append_child("Part");
      part.append_child("PartNumber").text() = std::to_string(parts_).c_str();
      part.append_child("ETag").text() = sent_.get().c_str();
    }
  }

  void start_part() {
    await_part();
    sending_.swap(filling_);
    filling_.clear();
    const S3Call call{.method = "PUT",
                      .path = path_,
                      .query = {{"partNumber", std::to_string(++parts_)}, {"uploadId", id_}},
                      .body = sending_.view()};
    sent_ = std::async(std::launch::async, [this, call] {
      return client_.persist([&] { return call_s3(client_, call)->header("ETag"); });
    });
  }

  // Deaf to the signal that may be its cause; a second one still ends the process.
  void abort() noexcept {
    try {
      RemoteOptions remote = client_.remote();
      remote.patience.retries = kAbortRetries;
      Client client("abort the upload to " + url_, remote, {});
      const S3Call call{.method = "DELETE", .path = path_, .query = {{"uploadId", id_}}};
      client.persist([&] { return call_s3(client, call); });
    } catch (const std::exception& failure) {
      base::alert(fmt::format("{}; the parts of upload {} take up room until it is aborted",
                              failure.what(), id_));
    }
  }

  std::string url_;
  S3Path path_;
  std::atomic<bool> abandoned_ = false;
  Client client_;
  std::string id_;
  base::Buffer filling_;
  base::Buffer sending_;
  std::size_t parts_ = 0;
  // The ETag of the part that is under way.
  std::future<std::string> sent_;
  pugi::xml_document completion_;
  pugi::xml_node receipts_ = completion_.append_child("CompleteMultipartUpload");
  bool finished_ = false;
};

}  // namespace

std::unique_ptr<Sink> open_upload(const std::string& s3_url, const RemoteOptions& remote,
                                  Stopping stopping) {
  return std::make_unique<Upload>(s3_url, remote, std::move(stopping));
}

}  // namespace ttbulk::io
