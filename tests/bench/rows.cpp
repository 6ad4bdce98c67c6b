#include "bench/rows.hpp"

#include <fmt/format.h>

#include <array>

namespace ttbulk::bench {
namespace {

constexpr int kWideColumns = 200;

void fill_standard(Row& row) {
  row.add_integer(row.number());
  row.add_letters(10 + row.random(16));
  row.add_letters(10 + row.random(16), "@example.org");
  row.add_letters(10 + row.random(20));
  row.add_integer(1'600'000'000 + static_cast<long>(row.random(100'000'000)));
  row.add_double();
  row.add_boolean(row.random(2) == 0);
}

void fill_wide(Row& row) {
  row.add_integer(row.number());
  for (int column = 1; column < kWideColumns; ++column) {
    if (column % 2 == 0) {
      row.add_letters(1 + row.random(12));
    } else {
      row.add_integer(static_cast<long>(row.random(2'000'000)) - 1'000'000);
    }
  }
}

void fill_narrow(Row& row) {
  row.add_integer(row.number());
  row.add_integer(static_cast<long>(row.random(1000)));
}

void fill_big_values(Row& row) {
  row.add_integer(row.number());
  row.add_letters(std::size_t{64} * 1024);
}

void fill_random_keys(Row& row) {
  row.add_letters(24);
  row.add_letters(40 + row.random(40));
  row.add_double();
}

void fill_decimals(Row& row) {
  row.add_integer(row.number());
  for (int column = 0; column < 6; ++column) {
    row.add_decimal();
  }
}

std::string wide_fields() {
  std::string fields = "id:unsigned";
  for (int column = 1; column < kWideColumns; ++column) {
    fields += fmt::format(" c{}:{}", column, column % 2 == 0 ? "string" : "integer");
  }
  return fields;
}

}  // namespace

std::uint32_t crc32(std::string_view bytes) {
  static constexpr auto table = [] {
    std::array<std::uint32_t, 256> entries{};
    for (std::uint32_t byte = 0; byte < entries.size(); ++byte) {
      entries[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) {
        entries[byte] = (entries[byte] >> 1U) ^ (entries[byte] % 2 * 0x82F63B78U);
      }
    }
    return entries;
  }();
  std::uint32_t crc = ~0U;
  for (const char byte : bytes) {
    crc = (crc >> 8U) ^ table[(crc ^ static_cast<unsigned char>(byte)) % 256];
  }
  return crc;
}

const Shape& shape_of(ShapeId id) {
  static const std::array<Shape, 6> shapes{{
      {"standard",
       "id:unsigned name:string email:string street:string joined:integer balance:double "
       "active:boolean",
       fill_standard},
      {"wide", wide_fields(), fill_wide},
      {"narrow", "id:unsigned count:unsigned", fill_narrow},
      {"big-values", "id:unsigned body:string", fill_big_values},
      {"random-keys", "key:string note:string score:double", fill_random_keys},
      {"decimals", "id:unsigned a:decimal b:decimal c:decimal d:decimal e:decimal f:decimal",
       fill_decimals},
  }};
  return shapes.at(static_cast<std::size_t>(id));
}

void Row::make(const Shape& shape, long number, unsigned edition) {
  text_.clear();
  fields_.clear();
  tuple_.clear();
  cells_.clear();
  number_ = number;
  state_ = static_cast<std::uint64_t>(number) << 20U | edition;
  shape.fill(*this);
  bucket_ = crc32(text(cells_.front())) % kBucketCount + 1;
  add_integer(bucket_);
  base::Packer(tuple_).pack_array(static_cast<std::uint32_t>(cells_.size()));
  tuple_.append(fields_.view());
}

// SplitMix64.
std::uint64_t Row::random(std::uint64_t bound) {
  std::uint64_t bits = state_ += 0x9E3779B97F4A7C15U;
  bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ bits >> 27U) * 0x94D049BB133111EBU;
  return (bits ^ bits >> 31U) % bound;
}

void Row::add_text(std::string_view text) {
  cells_.push_back({text_.size(), text.size(), false});
  text_.append(text);
}

void Row::add_integer(long value) {
  add_text(fmt::format_int(value).c_str());
  base::Packer(fields_).pack_long(value);
}

void Row::add_boolean(bool value) {
  add_text(value ? "true" : "false");
  base::Packer packer(fields_);
  value ? packer.pack_true() : packer.pack_false();
}

// Never a whole number, which Lua would turn into an integer.
void Row::add_double() {
  const std::uint64_t whole = random(100'000);
  const std::uint64_t cents = 1 + random(99);
  add_text(fmt::format("{}.{:02}", whole, cents));
  base::Packer(fields_).pack_double(static_cast<double>(whole * 100 + cents) / 100);
}

// Thirteen digits, four of them after the point: with the sign, seven bytes of BCD.
void Row::add_decimal() {
  constexpr std::uint64_t least = 1'000'000'000'000;
  std::string digits = std::to_string(least + random(9 * least));
  fields_.append("\xd7\x01\x04");
  for (std::size_t at = 0; at < digits.size(); at += 2) {
    const int low = at + 1 < digits.size() ? digits[at + 1] - '0' : 0xc;
    const auto byte = static_cast<char>((digits[at] - '0') * 16 + low);
    fields_.write(&byte, 1);
  }
  add_text(digits.insert(digits.size() - 4, "."));
}

void Row::add_letters(std::size_t count, std::string_view suffix) {
  cells_.push_back({text_.size(), count + suffix.size(), true});
  char* letters = text_.room(count);
  std::uint64_t bits = 0;
  for (std::size_t at = 0; at < count; ++at, bits /= 26) {
    bits = at % 12 == 0 ? random(UINT64_MAX) : bits;
    letters[at] = static_cast<char>('a' + bits % 26);
  }
  text_.advance(count);
  text_.append(suffix);
  base::pack_string(fields_, text(cells_.back()));
}

}  // namespace ttbulk::bench
