#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <bit>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/value/number.hpp"
#include "value/scanner.hpp"

namespace ttbulk::value {
namespace {

using Characters = std::vector<std::string>;

// Space, backtick, the Swiss apostrophes, and the no-break and thin spaces that spreadsheets write.
constexpr std::string_view kUsualThousands = " `'\u2019\u00a0\u202f\u2009";

Characters split_characters(std::string_view text, std::string_view flag) {
  if (!simdjson::validate_utf8(text) || text.find_first_of("0123456789+-eE") != text.npos) {
    throw base::UsageError(
        fmt::format("{} {}: a separator is a UTF-8 character other than a digit, a sign or \"e\"",
                    flag, base::quoted(text)));
  }
  Characters characters;
  while (!text.empty()) {
    const int size = std::max(1, std::countl_one(static_cast<unsigned char>(text.front())));
    characters.emplace_back(text.substr(0, static_cast<std::size_t>(size)));
    text.remove_prefix(characters.back().size());
  }
  return characters;
}

// The separator of `set` that starts `text`, or nothing.
std::string_view separator_at(std::string_view text, const Characters& set) {
  for (const std::string& separator : set) {
    if (text.starts_with(separator)) {
      return separator;
    }
  }
  return {};
}

void add_digits(Number& number, std::string_view run) {
  for (const char digit : run) {
    if (number.count == Number::kMaxDigits) [[unlikely]] {
      ++number.exponent;
      if (digit != '0') {
        number.digits[Number::kMaxDigits - 1] = '1';
      }
    } else if (digit != '0' || number.count != 0) {
      number.digits[number.count++] = digit;
    }
  }
}

// Groups have three digits; all but the last may have two, as in India.
bool read_groups(Number& number, Scanner& in, std::string_view first, std::string_view separator) {
  if (first.empty() || first.size() > 3 || first.front() == '0') {
    return false;
  }
  std::size_t inner = 0;
  std::size_t last = 0;
  while (in.take(separator)) {
    if (last != 0 && inner != 0 && last != inner) {
      return false;
    }
    inner = last;
    const std::string_view group = in.digits();
    last = group.size();
    if (last != 2 && last != 3) {
      return false;
    }
    add_digits(number, group);
  }
  return last == 3 && (inner != 2 || first.size() <= 2);
}

bool read_exponent(Number& number, Scanner& in) {
  const bool negative = in.take('-');
  if (!negative) {
    in.take('+');
  }
  const std::string_view run = in.digits();
  constexpr std::int64_t kBeyondAnyText = std::int64_t{1} << 40;
  std::int64_t exponent = 0;
  for (const char digit : run) {
    exponent = std::min(exponent * 10 + (digit - '0'), kBeyondAnyText);
  }
  number.exponent += negative ? -exponent : exponent;
  return !run.empty();
}

}  // namespace

NumberStyle NumberStyle::from(const std::optional<std::string>& decimal,
                              const std::optional<std::string>& thousands) {
  const Characters grouping =
      split_characters(thousands ? std::string_view(*thousands) : kUsualThousands, "--th-sep");
  const auto with_decimal = [&](const Characters& marks) {
    Notation notation{.decimal = marks, .thousands = grouping};
    if (!thousands) {
      notation.thousands.insert(notation.thousands.begin(), {",", "."});
      std::erase_if(notation.thousands,
                    [&](const auto& mark) { return std::ranges::contains(marks, mark); });
    }
    return notation;
  };

  if (decimal) {
    const Notation notation = with_decimal(split_characters(*decimal, "--dec-sep"));
    for (const std::string& mark : notation.decimal) {
      if (std::ranges::contains(notation.thousands, mark)) {
        throw base::UsageError(
            fmt::format("--dec-sep and --th-sep both hold {}", base::quoted(mark)));
      }
    }
    return {.notations = {notation}};
  }
  NumberStyle style{.notations = {}};
  for (const char* mark : {".", ","}) {
    if (!std::ranges::contains(grouping, mark)) {
      style.notations.push_back(with_decimal({mark}));
    }
  }
  if (style.notations.empty()) {
    style.notations.push_back(with_decimal({}));
  }
  return style;
}

bool Number::read(std::string_view text, const Notation& notation) {
  Scanner in(text);
  count = 0;
  exponent = 0;
  negative = in.take('-') || in.take("\u2212");
  if (negative || in.take('+')) {
    in.spaces();
  }

  const std::string_view first = in.digits();
  add_digits(*this, first);
  if (in.done()) {
    return !first.empty();
  }
  std::string_view mark = separator_at(in.rest(), notation.decimal);
  if (mark.empty()) {
    const std::string_view separator = separator_at(in.rest(), notation.thousands);
    if (!separator.empty()) {
      if (!read_groups(*this, in, first, separator)) {
        return false;
      }
      mark = separator_at(in.rest(), notation.decimal);
      // `1.234e5` is scientific notation wherever it is written.
      if (mark.empty() && !in.done() && (separator == "." || separator == ",")) {
        return false;
      }
    }
  }

  std::string_view fraction;
  if (!mark.empty()) {
    in.take(mark);
    fraction = in.digits();
    add_digits(*this, fraction);
    exponent -= static_cast<std::int64_t>(fraction.size());
    if (fraction.empty() && mark != ".") {
      return false;
    }
  }
  if (first.empty() && fraction.empty()) {
    return false;
  }
  if ((in.take('e') || in.take('E')) && !read_exponent(*this, in)) {
    return false;
  }
  return in.done();
}

int Number::trailing_zeros() const {
  int zeros = 0;
  while (zeros < count && digits[count - 1 - zeros] == '0') {
    ++zeros;
  }
  return zeros;
}

std::optional<std::uint64_t> Number::magnitude() const {
  std::uint64_t value = 0;
  for (std::int64_t place = 0; count != 0 && place < count + exponent; ++place) {
    const int digit = place < count ? digits[place] - '0' : 0;
    if (__builtin_mul_overflow(value, 10U, &value) ||
        __builtin_add_overflow(value, digit, &value)) {
      return std::nullopt;
    }
  }
  return value;
}

const Notation& plain_notation() {
  static const Notation plain{.decimal = {"."}};
  return plain;
}

Evidence weigh_number(const Spec& spec, std::string_view text) {
  const std::vector<Notation>& notations = spec.numbers.notations;
  const auto* mark = std::ranges::find_if(text, [](char c) { return c == '.' || c == ','; });
  if (notations.size() == 1 || mark == text.end()) {
    return Evidence::none;
  }
  // The field's type is no evidence: `3.600` in an integer field is not therefore 3600.
  Number number;
  const bool first = number.read(text, notations[0]);
  const bool second = number.read(text, notations[1]);
  if (first && second) {
    const bool usual = *mark == '.' && spec.numbers.point_is_usual && !is_integer(spec.type);
    return usual ? Evidence::usually_first : Evidence::either;
  }
  if (first || second) {
    return first ? Evidence::first : Evidence::second;
  }
  return Evidence::none;
}

}  // namespace ttbulk::value
