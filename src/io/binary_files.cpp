#include "ttbulk/io/binary_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bitset>

#include "ttbulk/base/error.hpp"

namespace ttbulk::io {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kSave = "save the sheet as CSV (UTF-8)";
constexpr std::string_view kExport = "export its rows as CSV or JSON Lines";
constexpr std::string_view kUnpack = "unpack it first; only gzip and zstd are read as they are";
constexpr std::string_view kNotData = "give a CSV, TSV or JSON file";

struct Signature {
  std::string_view magic;
  std::string_view what;
  std::string_view remedy;
  // Must also occur near the top.
  std::string_view clue;
};

constexpr std::array kSignatures{
    Signature{"PK\3\4", "an Excel workbook (.xlsx)", kSave, "xl/"},
    Signature{"PK\3\4", "an OpenDocument spreadsheet (.ods)", kSave, "opendocument.spreadsheet"},
    Signature{"PK\3\4", "a zip archive or an Excel workbook (.xlsx)",
              "unpack the archive, or save the sheet as CSV (UTF-8)"},
    Signature{"\xd0\xcf\x11\xe0", "an Excel workbook (.xls) or another Office file", kSave},
    Signature{"PAR1\x15", "a Parquet file", kExport},
    Signature{"ARROW1\0"sv, "an Arrow file", kExport},
    Signature{"Obj\1", "an Avro file", kExport},
    Signature{"SQLite format 3\0"sv, "an SQLite database", kExport},
    Signature{"PGDMP\1", "a pg_dump archive", kExport},
    Signature{"PGCOPY\n\xff", "PostgreSQL's binary COPY format", kExport},
    Signature{"SNAP\n0.1", "a Tarantool snapshot", kExport, "\nVClock: "},
    Signature{"XLOG\n0.1", "a Tarantool write-ahead log", kExport, "\nVClock: "},
    Signature{"BZh", "a bzip2 archive", kUnpack, "1AY&SY"},
    Signature{"\xfd\x37zXZ", "an xz archive", kUnpack},
    Signature{"7z\xbc\xaf", "a 7-Zip archive", kUnpack},
    Signature{"\x04\x22\x4d\x18", "an LZ4 archive", kUnpack},
    Signature{"Rar!\x1a\x07", "a RAR archive", kUnpack},
    Signature{"\x1f\x8b\x08", "an archive inside an archive", kUnpack},
    Signature{"", "a tar archive", kUnpack, "\0\0\0\0ustar"sv},
    Signature{"%PDF-", "a PDF document", kNotData},
    Signature{"\x89PNG", "a PNG image", kNotData},
    Signature{"\xff\xd8\xff", "a JPEG image", kNotData},
    Signature{"\177ELF", "a program", kNotData},
};

constexpr std::size_t kTopBytes = 4096;

// Text in UTF-16 or UTF-32 has a NUL beside every digit and delimiter, and beside each line ending.
bool looks_wide(std::string_view top) {
  const auto nuls = static_cast<std::size_t>(std::ranges::count(top, '\0'));
  const bool beside_newlines = top.contains("\n\0"sv) || top.contains("\0\n"sv);
  return nuls >= 4 && nuls * 3 >= top.size() && beside_newlines;
}

}  // namespace

void refuse_known_binary(Lookahead& stream, const std::string& name) {
  const std::string_view top = stream.peek(kTopBytes, {});
  for (const auto& [magic, what, remedy, clue] : kSignatures) {
    if (top.starts_with(magic) && top.contains(clue)) {
      throw base::Error(fmt::format("{} is {}, not text: {}", name, what, remedy));
    }
  }
}

void refuse_unknown_binary(std::string_view top, const std::string& name) {
  top = top.substr(0, kTopBytes);
  // Text uses a few kinds of control character; arbitrary bytes use most of them.
  std::bitset<' '> controls;
  for (const char byte : top) {
    if (const auto code = static_cast<unsigned char>(byte); code < controls.size()) {
      controls.set(code);
    }
  }
  const bool never_in_utf8 = std::ranges::any_of(top, [](unsigned char c) { return c >= 0xf8; });
  if (looks_wide(top)) {
    throw base::Error(fmt::format(
        "{} is full of NUL bytes, as UTF-16 is: name its encoding with --encoding, such as "
        "UTF-16LE, or pass --format to read it as it is",
        name));
  }
  if (controls.count() >= 14 && never_in_utf8) {
    throw base::Error(fmt::format(
        "{} is a binary file, not text: {}, or pass --format to read it as it is", name, kNotData));
  }
}

}  // namespace ttbulk::io
