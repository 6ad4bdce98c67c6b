#include "ttbulk/ledger/progress.hpp"

#include <fcntl.h>

#include "catch.hpp"
#include "ttbulk/base/file.hpp"
#include "ttbulk/base/hash.hpp"
#include "ttbulk/ledger/ledger.hpp"

using namespace ttbulk;
using base::position_of;
using ledger::LineSet;
using State = base::Row::State;

namespace {

std::string to_json(const ledger::Progress& progress) {
  std::string text;
  ledger::write_json(progress, [&](std::string_view piece) { text += piece; });
  return text;
}

}  // namespace

// The sample stands for files that users have: it is never edited.
TEST_CASE("a progress file of format 1 opens whole") {
  const std::string text =
      base::File(TTBULK_SOURCE_DIR "/tests/ledger/progress_v1.json", O_RDONLY).read_all();
  const ledger::Progress progress = ledger::parse_progress(text, "progress.json");
  CHECK(progress.last_position == position_of(1, 40));
  CHECK(progress.retry == LineSet{{3, 3}, {4, 6}, {position_of(1, 7), position_of(1, 7)}});
  CHECK(to_json(progress) == text);

  ledger::Fingerprint fingerprint;
  fingerprint.add({.position = 1, .digest = base::hash("1,a")});
  fingerprint.add({.position = position_of(1, 2), .digest = base::hash("2,b")});
  CHECK(fingerprint.sum == progress.settled.sum);
}

TEST_CASE("a progress file of format 2 opens whole") {
  const std::string text =
      base::File(TTBULK_SOURCE_DIR "/tests/ledger/progress_v2.json", O_RDONLY).read_all();
  const ledger::Progress progress = ledger::parse_progress(text, "progress.json");
  CHECK(progress.emptied_by == "truncate");
  CHECK(progress.checked == ledger::Fingerprint{90, 0xabc});
  CHECK(progress.drafts == std::vector<std::string>{"success.csv"});
  CHECK(to_json(progress) == text);
}

TEST_CASE("a run of rejected lines is one range in memory, and listed by record in the file") {
  const ledger::Paths paths({.success = "/dev/null", .error = "/dev/null", .log = "/dev/null"});
  ledger::Ledger ledger(paths, {}, "");
  std::vector<base::Row> rows(20003);
  base::Position line = 1;
  for (base::Row& row : rows) {
    row.position = line;
    row.extra_lines = line == 3 ? 1 : 0;
    line += 1 + row.extra_lines;
    row.reject("bad");
  }
  rows.back().state = State::ready;
  ledger.record({}, rows);
  const ledger::Progress progress = ledger.progress(0);
  CHECK(progress.retry == LineSet{{1, 2}, {3, 4}, {5, 20003}});
  const std::string text = to_json(progress);
  CHECK_THAT(text, Catch::Contains("[1,2,3,5,6,") && Catch::Contains(",20003],") &&
                       Catch::Contains("\"retrySpans\": [[3,4]]"));
  CHECK(ledger::parse_progress(text, "p").retry == progress.retry);
}

TEST_CASE("the five keys of tt crud import are enough") {
  const ledger::Progress progress = ledger::parse_progress(
      R"({"startTimestamp":"a","lastDumpTimestamp":"b","endOfFileReached":false,"lastPosition":9,"retryPositions":[7,3]})",
      "p");
  CHECK_FALSE(progress.binding);
  CHECK(progress.retry == LineSet{{3, 3}, {7, 7}});
}

TEST_CASE("a damaged or newer progress file is refused, naming the way out") {
  const std::string text = GENERATE(
      "", "[]", "{}", R"({"version":2})", R"({"version":3})",
      R"({"startTimestamp":"","lastDumpTimestamp":"","endOfFileReached":true,"lastPosition":-1,"retryPositions":[]})");
  CHECK_THROWS_WITH(
      ledger::parse_progress(text, "p.json"),
      Catch::Contains("cannot resume from p.json") && Catch::Contains("without --progress"));
}

TEST_CASE("progress claims no row that is not settled, and forgets nothing of an earlier run") {
  const ledger::Paths paths({.success = "/dev/null", .error = "/dev/null", .log = "/dev/null"});
  ledger::Progress earlier;
  earlier.last_position = 20;
  earlier.retry = {{2, 5}, {15, 16}};
  earlier.spans = {{15, 16}};
  earlier.in_doubt = {{21, 50}};
  ledger::Ledger ledger(paths, earlier, "");
  std::vector<base::Row> rows(4);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    rows[index].position = index + 2;
  }
  rows[0].state = State::stored;
  rows[1].reject("bad");
  rows[2].state = State::sent;
  ledger.record({}, rows);

  const ledger::Progress progress = ledger.progress(15);
  CHECK(progress.last_position == 20);
  CHECK(progress.retry == LineSet{{3, 5}, {15, 16}});
  CHECK(progress.spans == LineSet{{15, 16}});
  CHECK(progress.in_doubt == LineSet{{4, 4}, {6, 15}, {21, 50}});
  CHECK(progress.settled.rows == 1);
  CHECK(ledger.counters().pending == 2);
}
