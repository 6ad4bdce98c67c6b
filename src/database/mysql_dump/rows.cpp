#include "ttbulk/database/mysql_dump/rows.hpp"

#include <fmt/core.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <algorithm>
#include <utility>

#include "database/csv.hpp"
#include "database/mysql_dump/charset.hpp"
#include "ttbulk/base/error.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::database::mysql_dump {
namespace {

using namespace std::string_view_literals;

char unescaped(char letter) {
  const std::size_t place = "0bnrtZ"sv.find(letter);
  return place == std::string_view::npos ? letter : "\0\b\n\r\t\x1a"sv[place];
}

bool from_base64(std::string& text, std::string& bytes) {
  // Shell 8.0.21 keeps the line breaks of TO_BASE64.
  std::erase(text, '\n');
  const std::size_t padding = text.size() - std::min(text.find_first_of("= \t\r"), text.size());
  if (text.size() % 4 != 0 || padding > 2 || !text.ends_with("=="sv.substr(0, padding))) {
    return false;
  }
  bytes.resize(text.size() / 4 * 3);
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()),
                                   static_cast<int>(text.size()));
  const bool whole = std::cmp_equal(size, bytes.size());
  bytes.resize(bytes.size() - padding);
  return whole;
}

bool from_hex(const std::string& text, std::string& bytes) {
  bytes.resize(text.size() / 2);
  std::size_t size = 0;
  return text.empty() || (OPENSSL_hexstr2buf_ex(reinterpret_cast<unsigned char*>(bytes.data()),
                                                bytes.size(), &size, text.c_str(), '\0') == 1 &&
                          2 * size == text.size());
}

bool is_zero_date(std::string_view text) {
  return text.starts_with("0000-00-00") && text.find_first_not_of("0-:. ") == text.npos;
}

bool take_prefix(std::string_view& text, const std::string& prefix) {
  // Spares most values a call to memcmp.
  const bool found =
      prefix.size() == 1 ? text.starts_with(prefix.front()) : text.starts_with(prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

}  // namespace

RowTranscoder::RowTranscoder(RowLayout layout, std::shared_ptr<Rejections> rejections)
    : layout_(std::move(layout)),
      rejections_(std::move(rejections)),
      charset_(Charset::named(layout_.charset)) {
  const Dialect& dialect = layout_.dialect;
  if (dialect.field_end.empty() || dialect.line_end.empty() ||
      (dialect.escape && dialect.escape == dialect.quote)) {
    throw base::Error("its dialect leaves values ambiguous; dump again with the default one");
  }
  null_ = dialect.escape ? std::string{*dialect.escape, 'N'} : "NULL";
  std::fill(special_.begin() + 0x80, special_.end(), charset_ != nullptr);
  for (const char byte : {',', '"', '\r', '\n', dialect.field_end.front(), dialect.line_end.front(),
                          dialect.quote.value_or(','), dialect.escape.value_or('N')}) {
    special_[static_cast<unsigned char>(byte)] = true;
  }
}

RowTranscoder::~RowTranscoder() = default;

std::size_t RowTranscoder::transcode(std::string_view in, base::Buffer& out) {
  std::string_view rest = in;
  while (!rest.empty() && take_row(rest, out)) {
  }
  return in.size() - rest.size();
}

bool RowTranscoder::take_row(std::string_view& in, base::Buffer& out) {
  const std::size_t start = out.size();
  std::string_view rest = in;
  fault_.clear();
  std::size_t cells = 0;
  for (Ending ending = Ending::field; ending != Ending::line; ++cells) {
    ending = take_cell(rest, cells, out);
    if (ending == Ending::nothing) {
      out.truncate(start);
      return false;
    }
    *out.room(1) = ending == Ending::line ? '\n' : ',';
    out.advance(1);
  }
  if (cells != layout_.fields.size()) {
    fault_ = fmt::format("it has {}, and the table has {}", base::counted(cells, "value"),
                         base::counted(layout_.fields.size(), "column"));
  }
  ++rows_;
  if (!fault_.empty()) {
    rejections_->add(rows_, fault_);
  }
  in = rest;
  return true;
}

RowTranscoder::Ending RowTranscoder::take_cell(std::string_view& in, std::size_t column,
                                               base::Buffer& out) {
  static const Field kSurplus;
  const Field& field = column < layout_.fields.size() ? layout_.fields[column] : kSurplus;
  const bool last = column + 1 >= layout_.fields.size();

  // Most values are the same in CSV. Any zero date starts with a zero.
  if (const std::size_t length = plain_length(in);
      length != 0 && field.encoding == Field::Encoding::none && field.kind != Kind::bit &&
      (in.front() != '0' || field.kind == Kind::number)) {
    std::string_view rest = in.substr(length);
    if (const Ending ending = take_terminator(rest, last); ending != Ending::nothing) {
      out.write(in.data(), length);
      in = rest;
      return ending;
    }
  }

  if (std::string_view rest = in; take_prefix(rest, null_)) {
    if (const Ending ending = take_terminator(rest, last); ending != Ending::nothing) {
      in = rest;
      return ending;
    }
  }
  const bool enclosed = !in.empty() && in.front() == layout_.dialect.quote;
  in.remove_prefix(enclosed ? 1 : 0);
  const Ending ending = take_value(in, last, enclosed);
  if (ending != Ending::nothing) {
    write_value(field, out);
  }
  return ending;
}

// Leaves it in value_. As in LOAD DATA, a quote closes a value only before a terminator.
RowTranscoder::Ending RowTranscoder::take_value(std::string_view& in, bool last, bool enclosed) {
  value_.clear();
  for (;;) {
    const std::size_t length = plain_length(in);
    value_.append(in.data(), length);
    in.remove_prefix(length);
    if (const Ending ending = enclosed ? Ending::nothing : take_terminator(in, last);
        ending != Ending::nothing || in.size() < 2) {
      return ending;
    }
    char byte = in.front();
    in.remove_prefix(1);
    if (byte == layout_.dialect.escape) {
      byte = unescaped(in.front());
      in.remove_prefix(1);
    } else if (enclosed && byte == layout_.dialect.quote) {
      if (const Ending ending = take_terminator(in, last); ending != Ending::nothing) {
        return ending;
      }
      in.remove_prefix(in.front() == byte ? 1 : 0);
    }
    value_ += byte;
  }
}

// One terminator may start with the other, so the one that is due is tried first.
RowTranscoder::Ending RowTranscoder::take_terminator(std::string_view& in, bool last) const {
  const Dialect& dialect = layout_.dialect;
  if (take_prefix(in, last ? dialect.line_end : dialect.field_end)) {
    return last ? Ending::line : Ending::field;
  }
  const bool may_follow = (last ? dialect.line_end : dialect.field_end).starts_with(in);
  if (!may_follow && take_prefix(in, last ? dialect.field_end : dialect.line_end)) {
    return last ? Ending::field : Ending::line;
  }
  return Ending::nothing;
}

std::size_t RowTranscoder::plain_length(std::string_view in) const {
  const auto is_special = [this](unsigned char byte) { return special_[byte]; };
  return static_cast<std::size_t>(std::find_if(in.begin(), in.end(), is_special) - in.begin());
}

void RowTranscoder::write_value(const Field& field, base::Buffer& out) {
  if (field.encoding != Field::Encoding::none) {
    const bool hex = field.encoding == Field::Encoding::hex;
    if (hex ? from_hex(value_, decoded_) : from_base64(value_, decoded_)) {
      value_.swap(decoded_);
    } else {
      reject(field, hex ? "is not hexadecimal" : "is not base64");
    }
  } else if (charset_ && field.kind != Kind::binary && field.kind != Kind::bit &&
             !charset_->to_utf8(value_)) {
    reject(field, fmt::format("is not {} text", layout_.charset));
  }

  const bool is_date = field.kind == Kind::date || field.kind == Kind::timestamp;
  if (field.kind == Kind::bit && (value_.empty() || value_.size() > sizeof(std::uint64_t))) {
    reject(field, "is not 1 to 64 bits");
  } else if (field.kind == Kind::bit) {
    std::uint64_t number = 0;
    for (const char byte : value_) {
      number = number << 8U | static_cast<unsigned char>(byte);
    }
    value_ = std::to_string(number);
  } else if ((is_date || field.kind == Kind::unknown) && is_zero_date(value_)) {
    if (layout_.zero_dates_are_null) {
      return;
    }
    if (is_date) {
      reject(field, "is a zero date; --zero-dates-as-null stores null instead");
    }
  }
  append_cell(out, value_);
}

void RowTranscoder::reject(const Field& field, std::string_view reason) {
  if (fault_.empty()) {
    fault_ =
        fmt::format("{} in column {} {}", base::quoted(value_), base::quoted(field.name), reason);
  }
}

}  // namespace ttbulk::database::mysql_dump
