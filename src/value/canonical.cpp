#include "ttbulk/value/canonical.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "ttbulk/base/packer.hpp"
#include "ttbulk/value/cursor.hpp"
#include "ttbulk/value/extensions.hpp"

namespace ttbulk::value {
namespace {

using base::Packer;
using base::Token;
using Kind = Token::Kind;

// Lua passes on nothing this deep, so the order of such a map has not changed on its way.
constexpr int kDeepestSortedMap = 128;

void append_real(double number, base::Buffer& out) {
  if (number != std::trunc(number) || number < -0x1p63 || number >= 0x1p64) {
    pack_float(out, std::isnan(number) ? std::numeric_limits<double>::quiet_NaN() : number);
  } else if (number < 0) {
    Packer(out).pack_int64(static_cast<std::int64_t>(number));
  } else {
    Packer(out).pack_uint64(static_cast<std::uint64_t>(number));
  }
}

void append_extension(const Token& token, base::Buffer& out) {
  char body[128];
  Cursor cursor{body};
  msgpack::packer<Cursor> packer(cursor);
  if (const auto number = read_decimal(token)) {
    packer.pack_int64(number->scale);
    cursor.write(number->negative ? "-" : "+", 1);
    cursor.write(number->buffer.data(), number->count);
  } else if (const auto date = read_datetime(token)) {
    packer.pack_int64(date->seconds).pack_int64(date->nanos);
    packer.pack_int64(date->offset).pack_int64(date->zone);
  } else if (const auto interval = read_interval(token)) {
    for (const std::int64_t part : *interval) {
      packer.pack_int64(part);
    }
  }
  const std::string_view data = cursor.at == body ? token.data : std::string_view(body, cursor.at);
  Packer(out).pack_ext(data.size(), token.extension);
  out.append(data);
}

void take_canonical(std::string_view& bytes, base::Buffer& out, Binaries binaries, int depth);

void take_sorted_pairs(std::string_view& bytes, std::uint64_t count, base::Buffer& out,
                       Binaries binaries, int depth) {
  const std::size_t start = out.size();
  std::vector<std::string> pairs(count);
  for (std::string& pair : pairs) {
    take_canonical(bytes, out, binaries, depth);
    take_canonical(bytes, out, binaries, depth);
    pair = out.view().substr(start);
    out.truncate(start);
  }
  std::ranges::sort(pairs);
  for (const std::string& pair : pairs) {
    out.append(pair);
  }
}

void take_canonical(std::string_view& bytes, base::Buffer& out, Binaries binaries, int depth) {
  for (std::uint64_t left = 1; left != 0; --left) {
    const Token token = base::take_token(bytes);
    const auto count = static_cast<std::uint32_t>(token.number);
    switch (token.kind) {
      case Kind::nil:
        out.write(&kNil, 1);
        break;
      case Kind::boolean:
        out.write(token.number != 0 ? &kTrue : &kFalse, 1);
        break;
      case Kind::natural:
        Packer(out).pack_uint64(token.number);
        break;
      case Kind::negative:
        Packer(out).pack_int64(token.integer());
        break;
      case Kind::float32:
      case Kind::float64:
        append_real(token.real(), out);
        break;
      case Kind::binary:
      case Kind::string:
        token.kind == Kind::binary&& binaries == Binaries::apart ? Packer(out).pack_bin(count)
                                                                 : Packer(out).pack_str(count);
        out.append(token.data);
        break;
      case Kind::extension:
        append_extension(token, out);
        break;
      case Kind::array:
        Packer(out).pack_array(count);
        left += count;
        break;
      case Kind::map:
        Packer(out).pack_map(count);
        if (count > 1 && depth < kDeepestSortedMap) {
          take_sorted_pairs(bytes, count, out, binaries, depth + 1);
        } else {
          left += token.children();
        }
    }
  }
}

}  // namespace

void append_canonical(std::string_view value, base::Buffer& out, Binaries binaries) {
  take_canonical(value, out, binaries, 0);
}

bool same_value(std::string_view left, std::string_view right, Binaries binaries) {
  if (left == right) {
    return true;
  }
  thread_local base::Buffer both;
  both.clear();
  append_canonical(left, both, binaries);
  const std::size_t middle = both.size();
  append_canonical(right, both, binaries);
  return both.view().substr(0, middle) == both.view().substr(middle);
}

}  // namespace ttbulk::value
