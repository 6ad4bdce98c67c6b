#include <fcntl.h>
#include <sys/stat.h>
#include <zlib.h>
#include <zstd.h>

#include "catch.hpp"

#include "reading.hpp"
#include "ttbulk/base/file.hpp"

namespace ttbulk::test {
namespace {

using Catch::Contains;
using Names = std::vector<std::string>;

std::string gzipped(const std::string& text) {
  const Files files;
  gzFile file = gzopen(files.path("a.gz").c_str(), "wb");
  gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
  gzclose(file);
  return base::File(files.path("a.gz"), O_RDONLY).read_all();
}

std::string zstd_packed(const std::string& text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  ZSTD_CCtx* context = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
  packed.resize(ZSTD_compress2(context, packed.data(), packed.size(), text.data(), text.size()));
  ZSTD_freeCCtx(context);
  return packed;
}

std::string unchanged(const std::string& text) { return text; }

Reading read_bytes(const std::string& bytes, const reader::Options& options = {}) {
  const Files files;
  return read_all({files.write("in", bytes)}, options, {.names = {"id", "v"}, .max_columns = 2});
}

TEST_CASE("An archive is read whole or not at all") {
  const auto pack = GENERATE(gzipped, zstd_packed);
  const std::string both = pack("1,a\n2,") + pack("") + pack("b\n");
  CHECK(sketch(read_bytes(both)) == "1:1|a 2:2|b");
  CHECK(read_bytes(both + std::string(9, '\0')).error.empty());
  CHECK_THAT(read_bytes(both + "3,c\n4,d\n").error, Contains("corrupt"));

  const std::string one = pack("1,a\n2,bcd");
  for (std::size_t size = 4; size < one.size(); ++size) {
    const Reading cut = read_bytes(one.substr(0, size));
    CHECK_THAT(cut.error, Contains("cut short"));
    CHECK(cut.rows.size() <= 1);
  }
  std::string damaged = one;
  damaged[damaged.size() - 2] ^= 1;
  CHECK_THAT(read_bytes(damaged).error, Contains("corrupt"));

  std::string large;
  for (int row = 1; row <= 3000; ++row) {
    large += std::to_string(row) + "," + std::string(1000, 'x') + "\n";
  }
  CHECK((read_bytes(pack(large)).rows == read_bytes(large).rows));
  CHECK(read_bytes(pack(large), {.limit = 1}).rows.size() == 1);
}

TEST_CASE("A pipe's records come as they arrive, and a stop ends the wait for more") {
  const auto pack = GENERATE(unchanged, gzipped);
  const Files files;
  const std::string path = files.path("pipe");
  REQUIRE(::mkfifo(path.c_str(), 0600) == 0);
  base::File writer(path, O_RDWR);
  std::stop_source stop;
  reader::Input input({path}, {}, {}, stop.get_token());
  reader::RecordChunk chunk;
  const auto feed = [&](const std::string& text) {
    writer.write(pack(text));
    Reading reading;
    input.next(chunk);
    append_rows(chunk, reading.rows);
    return sketch(reading);
  };
  CHECK(feed("1\n") == "1:1");
  CHECK(feed("2\n3") == "2:2");
  CHECK(feed("4\n") == "3:34");
  CHECK(!chunk.source->rescan);
  CHECK(input.fraction_read() < 0);
  if (GENERATE(true, false)) {
    stop.request_stop();
    CHECK_THROWS_AS(input.next(chunk), base::Interrupted);
  }
}

TEST_CASE("Each file of a job has its own header, and the limit is the job's") {
  const Files files;
  const Names names{files.write("a.csv", "id,v\n1,a\n"), files.write("b.csv", "v;id\n"),
                    files.write("c.tsv.gz", gzipped("\xEF\xBB\xBFv\tid\r\nb\t2\r\nc\t3\r\n")),
                    files.path("never opened")};
  reader::Input input(names, {.limit = 2}, {.names = {"id", "v"}}, {});
  Names seen;
  reader::RecordChunk chunk;
  while (input.next(chunk)) {
    const base::Origin& origin = chunk.source->origin;
    seen.push_back(std::to_string(origin.index) + origin.extension + " " + origin.header +
                   std::to_string(chunk.records.size()) + origin.line_ending);
  }
  CHECK(seen == Names{"0.csv id,v\n1\n", "1.csv v;id\n0\n", "2.tsv v\tid\r\n1\r\n"});

  Reading again;
  chunk.source->rescan([&](const reader::RecordChunk& more) {
    append_rows(more, again.rows);
    return true;
  });
  CHECK(sketch(again) == "2:b|2 3:c|3");
}

TEST_CASE("The header and original records read the same under the same options") {
  const std::vector<std::pair<std::string, reader::Options>> inputs{
      {"sep=:\nTitle\n:id:v:\n:1:\"a\"\"\n\":\n", {}},
      {"x\ny\n1,a\n2,b\n", {.skip_rows = 2}},
      {"1,\xdf\n", {.encoding = "cp1251"}},
      {"[\n{\n\"a\":1},\n[2]]", {.format = "json"}},
  };
  for (const auto& [text, options] : inputs) {
    const Reading first = read_bytes(text, options);
    std::string written = first.source->origin.header;
    for (const Row& row : first.rows) {
      written += row.original + (row.ending_size == 0 ? first.source->origin.line_ending : "");
    }
    const Reading second = read_bytes(written, options);
    CAPTURE(text, written);
    REQUIRE(!first.rows.empty());
    CHECK(std::ranges::equal(first.rows, second.rows, {}, &Row::cells, &Row::cells));
  }
}

TEST_CASE("A value in a column that seemed empty is not lost") {
  std::string text = "id,v,\n";
  for (int row = 0; row < 1000; ++row) {
    text += "1,a,\n";
  }
  CHECK_THAT(read_bytes(text + "2,b,late\n").rows.back().fault,
             Contains("column 3 holds \"late\""));
  CHECK(read_bytes(text.substr(6) + "2,b,late\n").rows.back().cells == Names{"2", "b", "late"});
}

TEST_CASE("The first sound record sets the width, however far down it is") {
  std::string text;
  for (int row = 0; row < 300; ++row) {
    text += "\"a\"b\n,,\n";
  }
  const Reading reading = read_bytes(text + "1,a\n2\n");
  CHECK(reading.source->width == 2);
  CHECK(reading.rows.size() == 302);
  CHECK_THAT(reading.rows.back().fault, Contains("line 601 has 2"));
}

TEST_CASE("Directories and globs give their data files in a stable order") {
  const Files files;
  const std::string error = files.write("error.csv", "");
  const Names data{files.write("B.csv", ""), files.write("a.csv", ""),
                   files.write("b.jsonl.zst", "")};
  for (const char* other : {".hidden.csv", "README.md", "~$a.csv"}) {
    files.write(other, "");
  }
  std::filesystem::create_directory(files.path("empty"));
  const auto list = [&](const Names& arguments) {
    return reader::list_inputs(arguments, [&](const auto& path) { return path == error; });
  };
  CHECK(list({files.path()}) == data);
  CHECK(list({files.path("[abBe]*")}) == data);
  CHECK(list({error, "-", data[1], files.path("a*")}) == Names{error, "-", data[1]});
  CHECK_THROWS_WITH(list({files.path("empty")}), Contains("directory with no files"));
  CHECK_THROWS_WITH(list({files.path("*.tsv")}), Contains("no file to import matches"));
  CHECK_THROWS_WITH(list({files.path("absent.csv")}), Contains("No such file"));
  CHECK_THAT(read_all({files.path("empty")}, {}, {}).error, Contains("Is a directory"));
}

}  // namespace
}  // namespace ttbulk::test
