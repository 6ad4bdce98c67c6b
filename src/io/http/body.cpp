#include "io/http/body.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <new>

#include "io/http/s3.hpp"
#include "io/http/web.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/io/catalog.hpp"
#include "ttbulk/io/open.hpp"
#include "ttbulk/io/url.hpp"

namespace ttbulk::io {
namespace {

// A younger date may stand for more than one version.
constexpr std::time_t kSettledSeconds = 60;

std::string validator_of(const Exchange& answer) {
  if (std::string tag = answer.header("ETag"); !tag.empty()) {
    return tag.starts_with("W/") ? "" : tag;
  }
  const std::string date = answer.header("Last-Modified");
  const std::time_t modified = curl_getdate(date.c_str(), nullptr);
  const std::time_t now = curl_getdate(answer.header("Date").c_str(), nullptr);
  return modified > 0 && now - modified >= kSettledSeconds ? date : "";
}

// Otherwise the body ends where the connection does, whether that was meant or not.
bool marks_its_end(const Exchange& answer) {
  return answer.length() ||
         base::equal_ignoring_case(answer.header("Transfer-Encoding"), "chunked");
}

// A cache may hand out a part that it holds under the status of the whole.
bool leaves_bytes_out(const std::string& range) {
  const std::uint64_t size = std::strtoull(range.c_str() + (range.rfind('/') + 1), nullptr, 10);
  return range.starts_with("bytes ") && size != 0 &&
         range != fmt::format("bytes 0-{}/{}", size - 1, size);
}

bool is_web_page(const Exchange& answer, std::string_view top) {
  top.remove_prefix(top.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0);
  top.remove_prefix(std::min(top.find_first_not_of(" \t\r\n"), top.size()));
  return base::equal_ignoring_case(answer.header("Content-Type").substr(0, 9), "text/html") &&
         top.starts_with('<');
}

}  // namespace

Digest::Digest() {
  if (!state_) {
    throw std::bad_alloc();
  }
  XXH3_64bits_reset(state_.get());
}

void Digest::add(std::string_view bytes) {
  XXH3_64bits_update(state_.get(), bytes.data(), bytes.size());
}

Body::Body(std::string name, const RemoteOptions& remote, Stopping stopping)
    : name_(std::move(name)),
      client_("read " + name_, remote, std::move(stopping)),
      version_(remote.catalog->session().version_of(name_)) {}

void Body::require(bool same) const {
  if (!same) {
    client_.fail("it changed while it was being read; if it always does, download it first");
  }
}

std::string_view Body::read(std::size_t most) {
  const std::string_view piece = client_.persist([&] {
    try {
      return try_read(most);
    } catch (const Broken&) {
      answer_.reset();
      throw;
    }
  });
  if (offset_ == 0 && answer_ && is_web_page(*answer_, piece)) {
    client_.fail("it is a web page; give the URL of the file itself, with any login that it needs");
  }
  offset_ += piece.size();
  digest_.add(piece);
  require(offset_ <= version_.size().value_or(offset_));
  return piece;
}

std::string_view Body::try_read(std::size_t most) {
  while (!ended_) {
    if (!answer_) {
      answer_ = request_rest();
    }
    if (const std::string_view piece = answer_->read(most); !piece.empty()) {
      return piece;
    }
    ended_ = is_complete(*answer_);
    answer_.reset();
  }
  return {};
}

std::unique_ptr<Exchange> Body::request_rest() {
  std::vector<std::string> headers;
  if (offset_ != 0 && version_.allows_ranges() && offset_ < version_.size()) {
    headers.push_back(fmt::format("Range: bytes={}-", offset_));
  }
  const std::string url = client_.remote().catalog->url_of(name_);
  auto answer = scheme_of(url) == Scheme::s3
                    ? call_s3(client_, {.path = parse_s3_url(url), .headers = headers})
                    : get_from_web(client_, url, headers);
  check_head(*answer);
  if (answer->status() != kPartialContent) {
    skip_known_bytes(*answer);
  }
  return answer;
}

void Body::check_head(const Exchange& answer) {
  require(answer.status() != kRangeNotSatisfiable &&
          version_.admit_validator(validator_of(answer)));
  // gzip and zstd are known by their first bytes, like any file's.
  const std::string encoding = answer.header("Content-Encoding");
  if (encoding == "br" || encoding == "deflate" || encoding == "compress") {
    client_.fail(
        fmt::format("its Content-Encoding is {}; only gzip and zstd are unpacked", encoding));
  }
  const bool partial = answer.status() == kPartialContent;
  const std::string range = answer.header("Content-Range");
  if (partial ? !version_.allows_ranges() || !range.starts_with(fmt::format("bytes {}-", offset_))
              : leaves_bytes_out(range)) {
    client_.fail("the server sent a part of it that was not asked for");
  }
  if (partial) {
    require(range.ends_with(fmt::format("/{}", version_.size().value_or(0))) ||
            range.ends_with("/*"));
  } else if (const auto length = answer.length()) {
    require(version_.admit_size(*length));
    client_.remote().catalog->note_size(name_, *length);
  }
}

void Body::skip_known_bytes(Exchange& answer) const {
  Digest again;
  for (std::uint64_t left = offset_; left != 0;) {
    const std::string_view piece = answer.read(left);
    if (piece.empty()) {
      require(!marks_its_end(answer));
      throw Broken("the connection closed early", true);
    }
    again.add(piece);
    left -= piece.size();
  }
  require(again.value() == digest());
}

bool Body::is_complete(const Exchange& ended) {
  const bool whole = ended.status() != kPartialContent && marks_its_end(ended);
  const std::optional<std::uint64_t> size = version_.size();
  if (!whole && size && offset_ < *size) {
    throw Broken("the answer ended early", true);
  }
  if (!whole && !size && std::exchange(unmarked_end_, offset_) != offset_) {
    base::notice(fmt::format(
        "the server does not say where {} ends, so it is read again to see that it was whole",
        name_));
    return false;
  }
  require(version_.admit_size(offset_));
  return true;
}

}  // namespace ttbulk::io
