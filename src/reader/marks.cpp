#include "reader/marks.hpp"

#include <algorithm>

// Highway compiles this file once for each instruction set, and picks one when first called.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reader/marks.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ttbulk::reader::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Bit i is set if byte i of the 64 is wanted.
template <std::size_t kWanted>
HWY_INLINE std::uint64_t match_block(const std::uint8_t* block,
                                     const std::array<std::uint8_t, Scanner::kMaxWanted>& wanted) {
  const hn::CappedTag<std::uint8_t, 64> tag;
  std::uint64_t matches = 0;
#pragma GCC unroll 4
  for (std::size_t lane = 0; lane < 64; lane += hn::Lanes(tag)) {
    const auto bytes = hn::LoadU(tag, block + lane);
    auto found = hn::Eq(bytes, hn::Set(tag, wanted[0]));
#pragma GCC unroll 8
    for (std::size_t i = 1; i < kWanted; ++i) {
      found = hn::Or(found, hn::Eq(bytes, hn::Set(tag, wanted[i])));
    }
    std::uint64_t bits = 0;
    hn::StoreMaskBits(tag, found, reinterpret_cast<std::uint8_t*>(&bits));
    matches |= bits << lane;
  }
  return matches;
}

template <std::size_t kWanted>
std::uint32_t* find_some(const std::uint8_t* text, std::size_t from, std::size_t to,
                         const std::array<std::uint8_t, Scanner::kMaxWanted> wanted,
                         std::uint32_t* out) {
  for (; from < to; from += 64) {
    std::uint64_t matches = match_block<kWanted>(text + from, wanted);
    if (to - from < 64) {
      matches &= (std::uint64_t{1} << (to - from)) - 1;
    }
    std::uint32_t* const end = out + hwy::PopCount(matches);
    // Writing eight at a time, needed or not, makes the loop's branch easy to predict.
    while (out < end) {
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i) {
        const std::size_t bit = hwy::Num0BitsBelowLS1Bit_Nonzero64(matches | (1ULL << 63U));
        *out++ = static_cast<std::uint32_t>(from + bit);
        matches &= matches - 1;
      }
    }
    out = end;
  }
  return out;
}

std::uint32_t* find_marks(const std::uint8_t* text, std::size_t from, std::size_t to,
                          const std::array<std::uint8_t, Scanner::kMaxWanted>& wanted,
                          std::size_t wanted_count, std::uint32_t* out) {
  return wanted_count <= 4 ? find_some<4>(text, from, to, wanted, out)
                           : find_some<Scanner::kMaxWanted>(text, from, to, wanted, out);
}

}  // namespace ttbulk::reader::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ttbulk::reader {
namespace {

// Small enough for the text and its positions to stay in the first-level cache.
constexpr std::size_t kWindowBytes = 4096;

}  // namespace

HWY_EXPORT(find_marks);

Scanner::Scanner(std::string_view wanted)
    : wanted_count_(wanted.size()), positions_(kWindowBytes + 8) {
  wanted_.fill(static_cast<std::uint8_t>(wanted.front()));
  std::ranges::copy(wanted, wanted_.begin());
}

std::span<const std::uint32_t> Scanner::more() {
  std::uint32_t* const first = positions_.data();
  while (scanned_ < text_.size()) {
    const std::size_t from = scanned_;
    scanned_ = std::min(from + kWindowBytes, text_.size());
    std::uint32_t* const last =
        HWY_DYNAMIC_DISPATCH(find_marks)(reinterpret_cast<const std::uint8_t*>(text_.data()), from,
                                         scanned_, wanted_, wanted_count_, first);
    if (last != first) {
      return {first, last};
    }
  }
  *first = static_cast<std::uint32_t>(text_.size());
  return {first, 1};
}

}  // namespace ttbulk::reader
#endif
