#include "ttbulk/value/extensions.hpp"

#include <cstdlib>

#include "ttbulk/value/cursor.hpp"

namespace ttbulk::value {
namespace {

using base::Token;

// The limits of Tarantool's datetime.h.
constexpr std::int64_t kLeastSeconds = -185'604'722'870'400;
constexpr std::int64_t kMostSeconds = 185'480'451'417'600;
constexpr std::int32_t kNanosPerSecond = 1'000'000'000;
constexpr int kLeastOffset = -12 * 60;
constexpr int kMostOffset = 14 * 60;
constexpr int kZones = 1024;
constexpr std::int64_t kLastAdjustment = 2;

bool is(const Token& token, Extension type) {
  return token.kind == Token::Kind::extension && token.extension == static_cast<std::int8_t>(type);
}

std::optional<std::int64_t> take_integer(std::string_view& data) {
  const Token token = base::take_token(data);
  const bool fits =
      token.is_integer() && (token.integer() < 0) == (token.kind == Token::Kind::negative);
  return fits ? std::optional(token.integer()) : std::nullopt;
}

}  // namespace

std::optional<StoredDecimal> read_decimal(const Token& token) {
  constexpr auto kLimit = static_cast<std::int64_t>(StoredDecimal::kMaxDigits);
  std::string_view data = token.data;
  const auto scale = is(token, Extension::decimal) ? take_integer(data) : std::nullopt;
  if (!scale || *scale < -kLimit || *scale > kLimit || data.empty() ||
      2 * data.size() > StoredDecimal::kMaxDigits) {
    return std::nullopt;
  }
  const auto nibble = [&](std::size_t place) {
    return static_cast<unsigned char>(data[place / 2]) >> (place % 2 == 0 ? 4U : 0U) & 0xf;
  };
  const std::size_t last = 2 * data.size() - 1;
  StoredDecimal number{.negative = nibble(last) == 0xb || nibble(last) == 0xd,
                       .scale = static_cast<std::int32_t>(*scale)};
  for (std::size_t place = 0; place < last; ++place) {
    if (nibble(place) > 9) {
      return std::nullopt;
    }
    if (number.count != 0 || nibble(place) != 0 || place + 1 == last) {
      number.buffer[number.count++] = static_cast<char>('0' + nibble(place));
    }
  }
  return nibble(last) > 9 ? std::optional(number) : std::nullopt;
}

std::optional<StoredDatetime> read_datetime(const Token& token) {
  struct {
    std::uint64_t seconds;
    std::uint32_t nanos;
    std::uint16_t offset;
    std::uint16_t zone;
  } body{};
  if (!is(token, Extension::datetime) ||
      (token.data.size() != sizeof body && token.data.size() != sizeof body.seconds)) {
    return std::nullopt;
  }
  std::memcpy(&body, token.data.data(), token.data.size());
  const StoredDatetime date{static_cast<std::int64_t>(le64toh(body.seconds)),
                            static_cast<std::int32_t>(le32toh(body.nanos)),
                            static_cast<std::int16_t>(le16toh(body.offset)),
                            static_cast<std::int16_t>(le16toh(body.zone))};
  const bool valid = date.seconds >= kLeastSeconds && date.seconds <= kMostSeconds &&
                     date.nanos >= 0 && date.nanos < kNanosPerSecond &&
                     date.offset >= kLeastOffset && date.offset <= kMostOffset && date.zone >= 0 &&
                     date.zone <= kZones;
  return valid ? std::optional(date) : std::nullopt;
}

std::optional<StoredInterval> read_interval(const Token& token) {
  if (!is(token, Extension::interval) || token.data.empty()) {
    return std::nullopt;
  }
  StoredInterval interval{};
  std::string_view data = token.data.substr(1);
  for (auto left = static_cast<unsigned char>(token.data.front()); left != 0; --left) {
    // A part's number is one bare byte.
    if (data.empty() || static_cast<unsigned char>(data.front()) >= interval.size()) {
      return std::nullopt;
    }
    std::int64_t& part = interval[base::take_token(data).number];
    const auto amount = take_integer(data);
    if (!amount) {
      return std::nullopt;
    }
    part = *amount;
  }
  const bool valid = data.empty() && interval.back() >= 0 && interval.back() <= kLastAdjustment;
  return valid ? std::optional(interval) : std::nullopt;
}

bool is_uuid(const Token& token) { return is(token, Extension::uuid) && token.data.size() == 16; }

}  // namespace ttbulk::value
