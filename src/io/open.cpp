#include "ttbulk/io/open.hpp"

#include <array>
#include <string_view>
#include <utility>

#include "io/layers.hpp"
#include "ttbulk/io/binary_files.hpp"
#include "ttbulk/io/url.hpp"

namespace ttbulk::io {
namespace {

using namespace std::string_view_literals;

struct ByteOrderMark {
  std::string_view bytes;
  std::string_view encoding;
};

constexpr std::array kByteOrderMarks{
    ByteOrderMark{kUtf8Mark, "UTF-8"},           ByteOrderMark{"\xff\xfe\0\0"sv, "UTF-32LE"},
    ByteOrderMark{"\0\0\xfe\xff"sv, "UTF-32BE"}, ByteOrderMark{"\xff\xfe", "UTF-16LE"},
    ByteOrderMark{"\xfe\xff", "UTF-16BE"},
};

}  // namespace

std::string shown_name(const std::string& name) { return name == "-" ? "standard input" : name; }

std::unique_ptr<Lookahead> open_text(const std::string& name, const std::string& encoding,
                                     std::atomic<std::uint64_t>& bytes_read,
                                     const std::stop_token& stop, const RemoteOptions& remote) {
  const std::stop_source abandon;
  const std::string shown = shown_name(name);
  const auto stopping = [stop, abandon] {
    return stop.stop_requested() || abandon.stop_requested();
  };
  auto stream = std::make_unique<Lookahead>(
      is_url(name) ? open_download(name, remote, bytes_read, stopping)
                   : open_file(name, bytes_read, stop, abandon.get_token()));
  if (const Unpack unpack = unpacker_for(*stream)) {
    stream = std::make_unique<Lookahead>(read_ahead(unpack(std::move(stream), shown), abandon));
  }
  refuse_known_binary(*stream, shown);

  std::string actual = encoding;
  for (const ByteOrderMark& mark : kByteOrderMarks) {
    if (stream->starts_with(mark.bytes)) {
      actual = mark.encoding;
      break;
    }
  }
  if (!is_utf8(actual)) {
    stream = std::make_unique<Lookahead>(decode(std::move(stream), actual, shown));
  }
  while (stream->starts_with(kUtf8Mark)) {
    stream->skip(kUtf8Mark.size());
  }
  return stream;
}

}  // namespace ttbulk::io
