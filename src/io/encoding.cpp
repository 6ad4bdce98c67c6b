#include <fmt/core.h>
#include <iconv.h>

#include <cerrno>
#include <cstdint>
#include <utility>

#include "io/filter.hpp"
#include "io/layers.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/io/open.hpp"

namespace ttbulk::io {
namespace {

using Conversion = std::unique_ptr<void, decltype(&iconv_close)>;

Conversion open_conversion(const std::string& encoding) {
  iconv_t conversion = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(conversion) == -1) {
    throw base::UsageError(
        fmt::format("--encoding: {} is unknown; `iconv --list` names them all, such as "
                    "windows-1252 or windows-1251",
                    base::quoted(encoding)));
  }
  return {conversion, iconv_close};
}

class Decoder final : public Filter {
 public:
  Decoder(std::unique_ptr<Stream> source, std::string encoding, std::string name)
      : Filter(std::move(source)),
        conversion_(open_conversion(encoding)),
        encoding_(std::move(encoding)),
        name_(std::move(name)) {}

 private:
  std::size_t step(std::string_view& in, std::span<char> out, bool last) override {
    if (in.empty() && !last) {
      return 0;
    }
    // No input makes iconv give up a character that it held back in case an accent followed.
    char* from = in.empty() ? nullptr : const_cast<char*>(in.data());
    std::size_t from_left = in.size();
    char* to = out.data();
    std::size_t to_left = out.size();
    const bool stopped = iconv(conversion_.get(), &from, &from_left, &to, &to_left) == SIZE_MAX;
    in.remove_prefix(in.size() - from_left);
    if (stopped && to_left == out.size() && (errno == EILSEQ || last)) {
      throw base::Error(
          fmt::format("{} is not {} text; name its encoding with --encoding", name_, encoding_));
    }
    return out.size() - to_left;
  }

  Conversion conversion_;
  std::string encoding_;
  std::string name_;
};

}  // namespace

void check_encoding(const std::string& encoding) {
  if (!is_utf8(encoding)) {
    open_conversion(encoding);
  }
}

bool is_utf8(const std::string& encoding) {
  return encoding.empty() || base::equal_ignoring_case(encoding, "utf-8") ||
         base::equal_ignoring_case(encoding, "utf8");
}

std::unique_ptr<Stream> decode(std::unique_ptr<Stream> source, std::string encoding,
                               std::string name) {
  return std::make_unique<Decoder>(std::move(source), std::move(encoding), std::move(name));
}

}  // namespace ttbulk::io
