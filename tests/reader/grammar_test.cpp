#include <hwy/targets.h>
#include <rapidcheck.h>

#include "catch.hpp"

#define CSV_IO_NO_THREAD
#include <csv.h>

#include "reading.hpp"
#include "ttbulk/base/log.hpp"

namespace ttbulk::test {
namespace {

// RFC 4180 a byte at a time, sharing no code with the reader.
class Reference {
 public:
  explicit Reference(std::string text) : text_(std::move(text)) {}

  std::vector<Row> rows() {
    std::vector<Row> rows;
    while (at_ < text_.size()) {
      const std::size_t start = at_;
      Row row{.line = line_};
      do {
        row.cells.push_back(take('"') ? quoted(row) : bare());
      } while (take(','));
      const bool blank = at_ == start;
      row.extra_lines = static_cast<std::uint32_t>(line_ - row.line);
      row.ending_size = take_ending().size();
      row.original = text_.substr(start, at_ - start);
      if (!row.fault.empty()) {
        row.cells.clear();
      }
      if (!blank) {
        rows.push_back(row);
      }
    }
    return rows;
  }

 private:
  bool take(char byte) {
    const bool found = at_ < text_.size() && text_[at_] == byte;
    at_ += found ? 1 : 0;
    return found;
  }

  std::string take_ending() {
    std::string ending = take('\r') ? "\r" : "";
    ending += take('\n') ? "\n" : "";
    line_ += ending.empty() ? 0 : 1;
    return ending;
  }

  std::string bare() {
    std::string cell;
    while (at_ < text_.size() && text_[at_] != ',' && text_[at_] != '\r' && text_[at_] != '\n') {
      cell += text_[at_++];
    }
    return cell;
  }

  std::string quoted(Row& row) {
    std::string cell = "\"";
    for (;;) {
      const std::string rest = text_.substr(at_, 3);
      if (rest.empty() || rest == "\n" || rest == "\r" || rest == "\r\n") {
        row.fault = "fault";
        return cell;
      }
      if (take('"')) {
        if (!take('"')) {
          row.fault = bare().empty() ? row.fault : "fault";
          return cell;
        }
        cell += '"';
      } else if (const std::string ending = take_ending(); !ending.empty()) {
        cell += ending;
      } else {
        cell += text_[at_++];
      }
    }
  }

  std::string text_;
  std::size_t at_ = 0;
  std::uint64_t line_ = 1;
};

std::string random_text(const std::vector<std::string>& pieces) {
  std::string text;
  for (const std::string& piece :
       *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces))) {
    text += piece;
  }
  return text;
}

// Checks that every kernel and chunk size reads the same, and returns that.
Reading read_every_way(const std::string& text, reader::Options options) {
  base::set_verbosity(base::Verbosity::quiet);
  const Files files;
  const std::string path = files.write("in", text);
  options.header = false;
  const reader::Hints hints{.numbers_columns = true};
  Reading expected = read_all({path}, options, hints);
  for (const std::int64_t kernel : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(kernel);
    for (const std::size_t chunk_bytes : {1U, 5U, 64U, 333U, 1U << 18U}) {
      options.chunk_bytes = chunk_bytes;
      options.chunk_records = chunk_bytes % 7 + 1;
      const Reading reading = read_all({path}, options, hints);
      RC_ASSERT(reading.error == expected.error);
      RC_ASSERT(reading.rows == expected.rows);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
  return expected;
}

TEST_CASE("Every kernel and chunk size reads CSV as a plain parser does") {
  REQUIRE(rc::check([] {
    // After a first record of one column, a line of only commas is a record like any other.
    const std::string text =
        "first\n" + random_text({"a", " ", ",", ",", "\"", "\"", "\"\"", "\n", "\n", "\r", "\r\n",
                                 std::string(1, '\0'), "\xff", std::string(61, 'x'),
                                 std::string(1500, 'y'), std::string(70, ',')});
    Reading reading = read_every_way(text, {.format = "csv", .delimiter = ',', .ragged = true});
    for (Row& row : reading.rows) {
      row.fault = row.fault.empty() ? "" : "fault";
    }
    RC_ASSERT(reading.error.empty());
    RC_ASSERT(reading.rows == Reference(text).rows());
  }));
}

TEST_CASE("No format or option depends on the kernel or the chunk size") {
  const std::vector<reader::Options> dialects{
      {.format = "csv", .delimiter = ',', .trim = true, .comment = "##", .max_record_bytes = 150},
      {.format = "postgres", .ragged = true},
      {.format = "mysql", .ragged = true},
      {.columns = "1-2,4+9"},
      {.format = "jsonl"},
  };
  REQUIRE(rc::check([&] {
    const std::string text =
        "a,b\n" + random_text({"a", "N", "1", " ", ",", "\t", "\"", "\\", "#", "\n", "\r", "\r\n",
                               "я", "\\.", std::string(61, 'x')});
    for (const reader::Options& options : dialects) {
      RC_ASSERT(!read_every_way(text, options).rows.empty());
    }
    const std::string array =
        "[{}," + random_text({"{},", "[1],", "2 ,", "{\"a\":[\n{}]},", R"("]\"\\",)", " ", "\r\n",
                              "{\"" + std::string(61, 'x') + "\":1},"});
    const std::string end = random_text({"{", "}", "]", "\"", "\\", ",", "\n"});
    RC_ASSERT(!read_every_way(array + end, {.format = "json"}).rows.empty());
  }));
}

TEST_CASE("Strings are read as fast-cpp-csv-parser reads them") {
  REQUIRE(rc::check([] {
    std::string text;
    for (int cell = *rc::gen::inRange(1, 8) * 2; cell > 0; --cell) {
      text += *rc::gen::arbitrary<bool>() ? '"' + random_text({"a", " ", ",", "\"\"", "я"}) + '"'
                                          : "b" + random_text({"a", " ", ";", "'", "я"});
      text += cell % 2 == 0 ? "," : *rc::gen::element<std::string>("\n", "\r\n");
    }
    const Files files;
    const Reading reading = read_all({files.write("in.csv", text)}, {.delimiter = ','}, {});
    ::io::CSVReader<2, ::io::trim_chars<>, ::io::double_quote_escape<',', '"'>> oracle(
        "in.csv", text.data(), text.data() + text.size());
    std::vector<std::string> expected;
    for (std::string first, second; oracle.read_row(first, second);) {
      expected.insert(expected.end(), {first, second});
    }
    std::vector<std::string> actual;
    for (const Row& row : reading.rows) {
      for (const std::string& cell : row.cells) {
        actual.push_back(cell.substr(cell.starts_with('"') ? 1 : 0));
      }
    }
    RC_ASSERT(actual == expected);
  }));
}

}  // namespace
}  // namespace ttbulk::test
