#include "ttbulk/infer/clues.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "ttbulk/base/text.hpp"
#include "ttbulk/value/date.hpp"
#include "ttbulk/value/number.hpp"
#include "ttbulk/value/packed.hpp"
#include "value/scanner.hpp"

namespace ttbulk::infer {
namespace {

using base::Token;
using schema::Type;
using value::Evidence;
using value::is_digit;
using value::Reading;

// So many digits always survive a double, and so many always fit a signed 64-bit integer.
constexpr std::size_t kDoubleDigits = 15;
constexpr std::size_t kIntegerDigits = 18;

constexpr std::string_view kMinus = "\u2212";

// What `encode` stores, if it takes the value. It lasts until the next call.
template <typename Encode>
std::optional<Token> stored_by(const Encode& encode) {
  thread_local base::Buffer out;
  out.clear();
  return encode(out).empty() ? std::optional(base::first_token(out.view())) : std::nullopt;
}

bool has_any(std::string_view text, const std::vector<std::string>& separators) {
  return std::ranges::any_of(separators,
                             [&](const std::string& mark) { return text.contains(mark); });
}

// Whether the shortest spelling of `real` has as many digits as `number`, from which it was read.
bool prints_the_same(double real, const value::Number& number) {
  std::array<char, 32> text{};
  char* end = std::to_chars(text.begin(), text.end(), real, std::chars_format::scientific).ptr;
  return std::count_if(text.begin(), std::find(text.begin(), end, 'e'), is_digit) == number.count;
}

// Only the spelling that a stored UUID prints as.
bool is_plain_uuid(std::string_view text, schema::Version server) {
  return text.size() == 36 && text[8] == '-' &&
         std::ranges::none_of(text, [](char c) { return c == ' ' || (c >= 'A' && c <= 'F'); }) &&
         value::server_has(server, Type::uuid) && stored_by([&](base::Buffer& out) {
           return value::encode({.type = Type::uuid, .server = server}, text, Reading::first, out);
         });
}

// Leaves out what an import would take for a date, but may as well be a code or a version, such as
// 2021-166 and 1.2.2021, and what has a zone's name, which is not stored.
bool is_everyday_date(std::string_view text) {
  value::Scanner in(text);
  const std::size_t first = in.digits().size();
  if (first == 4) {
    return (in.take('-') || in.take('/')) && in.digits().size() == 2 && !in.done() &&
           text.find('/', 8) == text.npos;
  }
  if (first == 1 || first == 2) {
    const bool dotted = in.take('.');
    if ((dotted || in.take('/') || in.take('-')) && !in.done() && is_digit(in.rest().front())) {
      return (!dotted || first + in.digits().size() == 4) && text.find('/', 6) == text.npos;
    }
  }
  return first <= 2 && text.front() != '-' && text.front() != '+' &&
         std::ranges::count_if(text, is_digit) > 4 && text.find('/', 8) == text.npos;
}

}  // namespace

Clues::Bits Clues::classify(std::string_view text, const TextRules& rules) const {
  if (text == rules.null_marker) {
    return kBlank;
  }
  if (text.empty() || base::trimmed(text).size() != text.size()) {
    return kText;
  }
  if (const Bits bits = classify_plain_number(text, rules); bits != 0) {
    return bits | kSpelled;
  }
  if (base::equal_ignoring_case(text, "true") || base::equal_ignoring_case(text, "false")) {
    return kBoolean | kSpelled;
  }
  if (is_plain_uuid(text, rules.numbers.server)) {
    return kUuid | kSpelled;
  }
  // A number among dates makes the column text whatever it is taken for.
  Bits bits = (seen_ & kDate) != 0 ? 0 : classify_number(text, rules);
  bits = bits != 0 ? bits : classify_date(text, rules);
  return bits == 0 || ((bits & kUnsure) != 0 && !rules.looks_ahead) ? kText : bits | kSpelled;
}

// The commonest spellings, where classify_number() could learn nothing more from them.
Clues::Bits Clues::classify_plain_number(std::string_view text, const TextRules& rules) const {
  value::Scanner in(text);
  const bool negative = in.take('-');
  const std::string_view whole = in.digits();
  if (whole.empty() || (whole.front() == '0' && whole.size() > 1)) {
    return 0;
  }
  if (in.done()) {
    return whole.size() > kIntegerDigits || text == "-0" ? 0 : negative ? kNegative : kNatural;
  }
  const bool point_is_known =
      (seen_ & (kFirst | kSure | kDate)) == (kFirst | kSure) && rules.looks_ahead &&
      rules.numbers.numbers.notations.front().decimal == value::plain_notation().decimal;
  if (!point_is_known || !in.take('.') || in.digits().empty() || !in.done() ||
      text.size() > kDoubleDigits + 1) {
    return 0;
  }
  return text.back() == '0' ? kDecimal : kDouble;
}

Clues::Bits Clues::classify_number(std::string_view text, const TextRules& rules) const {
  const std::string_view digits = text.substr(text.front() == '-'        ? 1
                                              : text.starts_with(kMinus) ? kMinus.size()
                                                                         : 0);
  if (digits.empty() || !is_digit(digits.front()) || !is_digit(digits.back()) ||
      (digits == "0" && digits != text) ||
      (digits.size() > 1 && digits[0] == '0' && is_digit(digits[1]))) {
    return 0;
  }
  // With two readings it is a fraction or nothing: a column never turns 1.234 into 1234.
  const Evidence evidence = value::weigh_number(rules.numbers, text);
  const bool second =
      evidence == Evidence::second || (evidence == Evidence::either && text.contains(','));
  const std::vector<value::Notation>& notations = rules.numbers.numbers.notations;
  const value::Notation& notation = second ? notations.back() : notations.front();
  value::Number number;
  if (!number.read(text, notation)) {
    return 0;
  }
  const bool fraction = has_any(text, notation.decimal);
  const bool grouped = has_any(text, notation.thousands);
  const std::size_t exponent = std::min(text.find_first_of("eE"), text.size());
  const bool groups_are_known =
      rules.groups_are_known || (notations.size() == 1 && text.find_first_of(".,") != text.npos);
  // 555 123 456 is a phone number, and 1E5 a code.
  if ((grouped && !fraction && !groups_are_known) ||
      (evidence == Evidence::second && !grouped && !rules.comma_is_decimal) ||
      !is_digit(text[exponent - 1]) ||
      (exponent != text.size() && !fraction && is_digit(text[exponent + 1]))) {
    return 0;
  }

  Bits bits = grouped || text.starts_with(kMinus) ? kRespelled : 0;
  if (fraction || evidence != Evidence::none) {
    bits |= (second ? kSecond : kFirst) | (evidence == Evidence::either ? kUnsure : kSure);
  }
  const auto stored_as = [&](Type type) {
    return stored_by([&](base::Buffer& out) {
      return value::encode_number(rules.numbers, type, text, notation, out);
    });
  };
  const bool fits_decimal = stored_as(Type::decimal).has_value();
  if (fits_decimal && (seen_ & kDecimal) != 0) {
    return bits | kDecimal;
  }
  const std::optional<Token> token = stored_as(Type::number);
  if (token && token->is_integer() && !fraction && exponent == text.size()) {
    return bits | (token->kind == Token::Kind::negative ? kNegative : kNatural);
  }
  const bool ends_in_zero = fraction && text[exponent - 1] == '0';
  if (token && !ends_in_zero && (fraction || exponent != text.size()) &&
      (token->is_integer() || (token->is_float() && prints_the_same(token->real(), number)))) {
    return bits | kDouble | (fits_decimal ? 0 : kBeyondDecimal);
  }
  return fits_decimal ? bits | kDecimal : 0;
}

Clues::Bits Clues::classify_date(std::string_view text, const TextRules& rules) {
  const value::DateStyle& style = *rules.dates.dates;
  const bool patterned = style.input.kind == value::DateForm::Kind::pattern;
  if (!value::server_has(rules.dates.server, Type::datetime) ||
      style.input.kind == value::DateForm::Kind::unix_time ||
      !(patterned || is_everyday_date(text))) {
    return 0;
  }
  const auto reads = [&](Reading reading) {
    value::Moment moment;
    return value::read_date(style, text, reading, moment).empty();
  };
  switch (value::weigh_date(style, text)) {
    case Evidence::none:
      return reads(Reading::first) ? kDate : 0;
    case Evidence::first:
      return reads(Reading::first) ? kDate | kFirst | kSure : 0;
    case Evidence::second:
      return reads(Reading::second) ? kDate | kSecond | kSure : 0;
    default:
      return reads(Reading::first) && reads(Reading::second) ? kDate | kUnsure : 0;
  }
}

void Clues::add_typed(const Token& token) {
  switch (token.kind) {
    case Token::Kind::nil:
      seen_ |= kNull;
      return;
    case Token::Kind::string:
      seen_ |= kText;
      return;
    case Token::Kind::extension: {
      const Type type = value::type_of_extension(token).value_or(Type::any);
      seen_ |= kTyped | (type == Type::decimal    ? kDecimal
                         : type == Type::uuid     ? kUuid
                         : type == Type::datetime ? kDate
                         : type == Type::interval ? kInterval
                                                  : kOther);
      return;
    }
    default:
      static constexpr std::array kByKind = {kNull, kBoolean, kNatural, kNegative, kDouble, kDouble,
                                             kText, kBinary,  kOther,   kArray,    kMap};
      seen_ |= kTyped | kByKind.at(static_cast<std::size_t>(token.kind));
  }
}

void Clues::add_file(const Clues& file) {
  seen_ |= file.seen_ | ((file.seen_ & (kSure | kUnsure)) == kUnsure ? kUnsettled : 0);
}

Type Clues::number_type() const {
  if ((seen_ & kDecimal) == 0) {
    return (seen_ & kDouble) != 0     ? Type::number
           : (seen_ & kNegative) != 0 ? Type::integer
                                      : Type::unsigned_integer;
  }
  // A double of its own type stays one, beside the decimals.
  if ((seen_ & (kTyped | kDouble)) == (kTyped | kDouble)) {
    return (seen_ & kSpelled) == 0 ? Type::number : Type::scalar;
  }
  return (seen_ & kBeyondDecimal) == 0 ? Type::decimal : Type::string;
}

Type Clues::type(schema::Version server) const {
  constexpr Bits kNumbers = kNatural | kNegative | kDouble | kDecimal | kBeyondDecimal;
  constexpr auto kPlain = std::to_array<std::pair<Bits, Type>>({{kBoolean, Type::boolean},
                                                                {kUuid, Type::uuid},
                                                                {kDate, Type::datetime},
                                                                {kBinary, Type::varbinary},
                                                                {kInterval, Type::interval},
                                                                {kArray, Type::array},
                                                                {kMap, Type::map}});
  const Bits kinds = seen_ & (kTyped - 1) & ~(kNull | kBlank);
  if ((seen_ & (kFirst | kSecond)) != (kFirst | kSecond) && (seen_ & kUnsettled) == 0 &&
      kinds != 0) {
    const auto* plain = std::ranges::find(kPlain, kinds, &std::pair<Bits, Type>::first);
    if (plain != kPlain.end()) {
      return plain->second;
    }
    if ((kinds & ~kNumbers) == 0 && value::server_has(server, number_type())) {
      return number_type();
    }
  }
  if ((seen_ & kTyped) == 0) {
    return Type::string;
  }
  return (kinds & ~(kNumbers | kText | kBoolean | kBinary)) == 0 ? Type::scalar : Type::any;
}

std::string_view Clues::settling_flag() const {
  if ((seen_ & (kUnsettled | kText)) != kUnsettled) {
    return {};
  }
  return (seen_ & kDate) != 0 ? "--date-format=dmy or mdy" : "--dec-sep=. or --dec-sep=,";
}

bool Clues::has_one_spelling(Type type) const {
  return type == Type::string ||
         ((value::is_integer(type) || type == Type::uuid) &&
          (seen_ & (kTyped | kSpelled)) != (kTyped | kSpelled) && (seen_ & kRespelled) == 0);
}

bool Clues::has_null(Type type) const {
  return (seen_ & kNull) != 0 || ((seen_ & kBlank) != 0 && !value::Spec{.type = type}.keeps_text());
}

}  // namespace ttbulk::infer
