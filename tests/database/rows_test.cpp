#if TTBULK_MYSQL_DUMP

#include "ttbulk/database/mysql_dump/rows.hpp"

#include <rapidcheck.h>

#include <optional>
#include <string>
#include <vector>

#include "catch.hpp"

namespace ttbulk::database::mysql_dump {
namespace {

using namespace std::string_literals;
using Strings = std::vector<std::string>;
using Encoding = Field::Encoding;

struct Output {
  std::string csv;
  // Each is "row: reason".
  Strings rejected;
};

// Offers `step` more bytes at a time.
Output transcode(const RowLayout& layout, std::string_view in, std::size_t step = 1) {
  const auto rejections = std::make_shared<Rejections>();
  RowTranscoder transcoder(layout, rejections);
  base::Buffer out;
  for (std::size_t taken = 0, offered = 0; offered < in.size();) {
    offered += step;
    taken += transcoder.transcode(in.substr(taken, offered - taken), out);
  }
  Output output{std::string(out.view())};
  for (const Rejections::Entry& entry : rejections->take_through(transcoder.rows())) {
    output.rejected.push_back(std::to_string(entry.row) + ": " + entry.reason);
  }
  return output;
}

RowLayout one(Kind kind, Encoding encoding = Encoding::none) {
  return {.fields = {{"c", kind, encoding}}};
}

// As the Shell writes it.
std::string dumped(const Dialect& dialect, const std::optional<std::string>& value) {
  if (!value) {
    return dialect.escape ? std::string{*dialect.escape, 'N'} : "NULL";
  }
  std::string text;
  for (const char byte : *value) {
    const std::size_t named = "\0\b\n\r\t\x1a"s.find(byte);
    if (!dialect.escape) {
      text.append(byte == dialect.quote ? 2 : 1, byte);
    } else if (named != std::string::npos) {
      text += {*dialect.escape, "0bnrtZ"[named]};
    } else if (byte == dialect.escape || byte == dialect.quote || byte == dialect.field_end[0] ||
               byte == dialect.line_end[0]) {
      text += {*dialect.escape, byte};
    } else {
      text += byte;
    }
  }
  return dialect.quote ? *dialect.quote + text + *dialect.quote : text;
}

std::string in_csv(const std::optional<std::string>& value) {
  const bool bare = value && !value->empty() && value->find_first_of(",\"\r\n") == value->npos;
  return !value ? "" : bare ? *value : dumped({.quote = '"', .escape = std::nullopt}, value);
}

TEST_CASE("any values come through any dialect, however the bytes arrive") {
  const std::vector<Dialect> dialects{{},
                                      {",", "\r\n", '"'},
                                      {"\t", "\r\n", '"'},
                                      {",", "\n", '"', std::nullopt},
                                      {"||", "|\n", '\'', '^'},
                                      {";;", ";", std::nullopt, '\\'}};
  const Strings pieces{"a",  "N",  "NULL", "\\", "^", "\"", "'",    ",",   "|",  ";",
                       "\t", "\n", "\r",   "0",  "é", "\b", "\x1a", "\0"s, "x y"};
  CHECK(rc::check([&] {
    RowLayout layout{.dialect = *rc::gen::elementOf(dialects)};
    layout.fields.resize(*rc::gen::inRange<std::size_t>(1, 4), {.kind = Kind::text});
    // With these terminators an empty last value could be read in two ways.
    const bool may_be_empty = layout.dialect.line_end != ";";
    std::string in;
    std::string expected;
    for (std::size_t cell = layout.fields.size() * *rc::gen::inRange(1, 5); cell-- > 0;) {
      std::optional<std::string> value;
      if (*rc::gen::inRange(0, 5) != 0) {
        value = may_be_empty ? "" : "v";
        for (int left = *rc::gen::inRange(0, 4); left > 0; --left) {
          *value += *rc::gen::elementOf(pieces);
        }
      }
      const bool last = cell % layout.fields.size() == 0;
      in += dumped(layout.dialect, value) +
            (last ? layout.dialect.line_end : layout.dialect.field_end);
      expected += in_csv(value) + (last ? "\n" : ",");
    }
    const Output output = transcode(layout, in, *rc::gen::inRange<std::size_t>(1, 40));
    RC_ASSERT(output.csv == expected);
    RC_ASSERT(output.rejected.empty());
  }));
}

TEST_CASE("binary and BIT values are decoded") {
  CHECK(transcode(one(Kind::binary, Encoding::base64), "AP8=\nYW\\nJj\n\n\\N\n").csv ==
        "\0\xff\nabc\n\"\"\n\n"s);
  CHECK(transcode(one(Kind::binary, Encoding::hex), "00fF\n\n2C\n").csv ==
        "\0\xff\n\"\"\n\",\"\n"s);
  CHECK(transcode(one(Kind::bit, Encoding::base64), "AA==\nAQI=\n//////////8=\n").csv ==
        "0\n258\n18446744073709551615\n");
  CHECK(transcode(one(Kind::binary, Encoding::base64), "A\nA=A=\n*AAA\nAA--\nQQ==\n")
            .rejected.size() == 4);
  CHECK(transcode(one(Kind::binary, Encoding::hex), "0\nzz\n00\\000\n41\n").rejected.size() == 3);
  CHECK(transcode(one(Kind::bit, Encoding::hex), "010203040506070809\n").rejected.size() == 1);
}

TEST_CASE("text is converted from MySQL's character sets") {
  const auto text = [](const char* charset, std::string_view in) {
    RowLayout layout = one(Kind::text);
    layout.charset = charset;
    return transcode(layout, in);
  };
  CHECK(text("latin1", "\xe9\x80\x81\n").csv == "é€\xc2\x81\n");
  CHECK(text("cp1251", "\xc4\xe0\n").csv == "Да\n");
  // The second byte of this character is a backslash, which the Shell escapes.
  CHECK(text("sjis", "\x95\\\\\\\\~\n").csv == "表\\~\n");
  CHECK(text("gbk", "a\n\xd6\n").rejected == Strings{R"(2: "\xd6" in column "c" is not gbk text)"});
  CHECK_THROWS_WITH(text("binary", ""), Catch::Contains("utf8mb4"));
}

TEST_CASE("a zero date rejects its row or is null, and other values like it stay") {
  RowLayout layout{.fields = {{"d", Kind::date}, {"t", Kind::text}}};
  const std::string in = "0000-01-01\t0000-00-00\n0000-00-00 00:00:00.000\tx\n";
  CHECK(transcode(layout, in).rejected.size() == 1);
  CHECK_THAT(transcode(layout, in).rejected.at(0), Catch::StartsWith("2: \"0000-00-00 00"));
  layout.zero_dates_are_null = true;
  CHECK(transcode(layout, in).csv == "0000-01-01,0000-00-00\n,x\n");
}

TEST_CASE("a row with too few or too many values is rejected alone") {
  const Output output = transcode({.fields = {{"a"}, {"b"}}}, "1\n1\t2\n1\t2\t3\n");
  CHECK(output.rejected == Strings{"1: it has 1 value, and the table has 2 columns",
                                   "3: it has 3 values, and the table has 2 columns"});
}

}  // namespace
}  // namespace ttbulk::database::mysql_dump

#endif
