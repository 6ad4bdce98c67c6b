#include "catch.hpp"

#include "reading.hpp"
#include "ttbulk/base/log.hpp"

namespace ttbulk::test {
namespace {

using namespace std::string_literals;

struct Case {
  std::string text;
  // As sketch() shows it.
  std::string records;
  reader::Options options;
  // Part of the fatal error, or else of the faults' reasons.
  std::string message;
  reader::Hints hints{.names = {"id", "v"}, .min_columns = 1, .max_columns = 2};
};

void check_cases(const std::string& file_name, const std::vector<Case>& cases) {
  base::set_verbosity(base::Verbosity::quiet);
  const Files files;
  for (Case item : cases) {
    for (const std::size_t chunk_bytes : {1U, 2U, 3U, 7U, 4096U}) {
      CAPTURE(item.text, chunk_bytes);
      item.options.chunk_bytes = chunk_bytes;
      const Reading reading =
          read_all({files.write(file_name, item.text)}, item.options, item.hints);
      std::string messages = reading.error;
      for (const Row& row : reading.rows) {
        messages += row.fault;
      }
      CAPTURE(messages);
      REQUIRE(sketch(reading) == item.records);
      REQUIRE((item.message.empty() ? messages.empty() : messages.contains(item.message)));
    }
  }
}

TEST_CASE("CSV follows RFC 4180") {
  const std::vector<Case> cases{
      {"", ""},
      {"\n\r\n", ""},
      {"1,a\n2,b\r\n3,c\r4,d", "1:1|a 2:2|b 3:3|c 4:4|d"},
      {"\n1,a\n\n\n2,b\n  \n", "2:1|a 5:2|b"},
      {"1,a\r\n2,\"b\n9,z\"\r\n3,c", "1:1|a 2:2|\"b\n9,z 4:3|c"},
      {"1,\"\"\n2,\"\"\"\"\n3,\n", "1:1|\" 2:2|\"\" 3:3|"},
      {"1, x \n2,\" y \"\n", "1:1| x  2:2|\" y "},
      {"1,5\" disk\n2,b\n", "1:1|5\" disk 2:2|b"},
      {"1,a\0b\n"s, "1:1|a\0b"s},
      {"\xEF\xBB\xBF\"8\",k\n", "1:\"8|k"},
      {"1,a\n2,\"b\n3,c\n", "1:1|a 2:!", {}, "opened on line 2 is never closed"},
      {"1,\"a\"b\n2,c\n", "1:! 2:2|c", {}, "\"b\" follows a closing quote"},
      {"1,a\n2\n3,c,d\n4,e\n", "1:1|a 2:! 3:! 4:4|e", {}, "1 column, but line 1 has 2"},
      {"1,a\n2\n3,c,d\n", "1:1|a 2:2 3:3|c|d", {.ragged = true}},
      {"1,a\n2" + std::string(70000, ',') + "\n", "1:1|a 2:!", {.ragged = true}, "65536 columns"},
      {"1,abc\r\n2,abcd\n3,a\n", "1:1|abc", {.max_record_bytes = 5}, "record at line 2"},
      {"1,\"a\n2,b\n3,c\n", "", {.max_record_bytes = 6}, "quote that is never closed"},
      {"1:'a:''b'\n", "1:1|\"a:'b", {.delimiter = ':', .quote = '\''}},
      {"1,\"a\n", "1:1|\"a", {.quote = 0}},
  };
  check_cases("in.csv", cases);
}

TEST_CASE("Options leave out lines and spaces") {
  const std::vector<Case> cases{
      {" 1 ,\ta \n2, \" b,\" \n", "1:1|a 2:2|\" b,", {.trim = true}},
      {"1,\"a\" \n", "1:!", {}, "--trim"},
      {"# \"x\nid,v\n1,\"a\n#b\"\n#\n2,#\n#", "{id|v} 3:1|\"a\n#b 6:2|#", {.comment = "#"}},
      {"//x\n/1,a\n", "2:/1|a", {.comment = "//"}},
      {"\"x\n\nid,v\n1,a\n", "{id|v} 4:1|a", {.skip_rows = 2}},
      {"1,a\n", "", {.skip_rows = 9}},
      {"id,v\n1,a\n\n2,b\n3,\"", "{id|v} 2:1|a 4:2|b", {.limit = 2}},
      {"id,v\n\na,\"b\n", "1:id,v 3:a,\"b", {}, "", {.names = {"id", "v"}, .whole_lines = true}},
  };
  check_cases("in.csv", cases);
}

TEST_CASE("A header is found by its names") {
  const reader::Hints by_name{.names = {"id", "v"}, .needs_header = true, .max_columns = 2};
  const std::vector<Case> cases{
      {"id,v", "{id|v}"},
      {" V ,\"ID\"\na,1\n", "{ V |ID} 2:a|1"},
      {"id,x\n1,a\n", "1:id|x 2:1|a"},
      {"id,v,x\n1,a,b\n", "{id|v|x} 2:1|a|b"},
      {"id,v,3\n", "1:id|v|3"},
      {"id,x\n1,a\n", "{id|x} 2:1|a", {.header = true}},
      {"id,x\n1,a\n", "{id|x} 2:1|a", {}, "", by_name},
      {"id,v\n1,a\n", "1:id|v 2:1|a", {.header = false}},
      {"1,a\nid,v\n2,b\n", "1:1|a 2:id|v 3:2|b"},
      {",x\n0,a\n", "{|x} 2:0|a", {.header = true}},
      {"a,\"b\n", "", {.header = true}, "the header on line 1"},
      {"id,v\n1,a,b\n", "{id|v} 2:!", {}, "3 columns, but line 1 has 2"},
  };
  check_cases("in.csv", cases);
}

TEST_CASE("Files are read as spreadsheets save them") {
  const reader::Hints by_number{.names = {"id", "v"}, .numbers_columns = true, .max_columns = 2};
  const std::vector<Case> cases{
      {"id;v\n1;2,5\n", "{id|v} 2:1|2,5"},
      {"\"id\"\t\"v\"\n1\ta\n", "{id|v} 2:1|a"},
      {"1|a\n2|b,c\n", "1:1|a 2:2|b,c"},
      {"1,a;b\n2,c;d\n", "1:1|a;b 2:2|c;d"},
      {"1;2,5\n2;3,5\n", "", {}, "pass --delimiter"},
      {"a;b\nc;d\n", "1:a;b 2:c;d", {}, "", {.names = {"id"}}},
      {"sep=;\r\n1;2,5\r\n", "2:1|2,5"},
      {"Sales, 2024, draft\n\nid,v\n1,a\n", "{id|v} 4:1|a"},
      {"Sales;\nBy region;\n;\nid;v\n1;a\n;\n;\n", "{id|v} 5:1|a"},
      {"Sales\nkey,value\n1,a\n", "{key|value} 3:1|a", {.header = true}},
      {",,,\n,id,v,\n,1,a,\n,,,\n,2,,\n", "{id|v} 3:1|a 5:2|"},
      {",1,a,\n,2,b,\n", "1:1|a 2:2|b"},
      {"1,,,\n2,,,\n", "1:1| 2:2|"},
      {",a\n,b\n", "1:|a 2:|b"},
      {"id, \"v\"\n1, \"a,b\"\n2, c\n", "{id|v} 2:1|\"a,b 3:2|c"},
      {"id, v\n1, a\n", "{id| v} 2:1| a", {.trim = false}},
      {"id,v\n1, a\n2, b\n", "{id|v} 2:1| a 3:2| b"},
      {"1, a\n2, b\n", "1:1| a 2:2| b"},
      {"# note\n1,a\n2,b\n",
       "1:! 2:1|a 3:2|b",
       {},
       "line 2 has 2",
       {.min_columns = 2, .max_columns = 2}},
      {",id,v\n,1,a\n", "{|id|v} 2:|1|a", {}, "", by_number},
      {"\xFF\xFE"
       "1\0\t\0\x2f\x04\r\0\n\0"s,
       "1:1|Я"},
      {"\xFE\xFF\0"
       "1\0,\x04\x2f"s,
       "1:1|Я"},
      {"1,\xdf\n", "1:1|Я", {.encoding = "cp1251"}},
      {"\xEF\xBB\xBF"
       "1,Я\n",
       "1:1|Я",
       {.encoding = "cp1251"}},
      {"1,a\n2,\x98\n", "1:1|a", {.encoding = "cp1251"}, "stopped at line 2"},
      {"1\0,\0a\0\n\0"s, "", {}, "--encoding"},
      {"PK\3\4....xl/workbook.xml", "", {}, "Excel workbook (.xlsx)"},
      {"{\"id\":1}\n", "", {}, "--format json"},
  };
  check_cases("in.csv", cases);
}

TEST_CASE("Backslash escapes are those of each database") {
  const reader::Options postgres{.format = "postgres"};
  const reader::Options mysql{.format = "mysql"};
  const std::vector<Case> cases{
      {"1\t\\N\n2\t\n3\t\\\\N\n4\t\"\n\\.\n", "1:1|\\N 2:2| 3:3|\"\\N 4:4|\"", postgres},
      {"1\ta\\tb\\n\\101\\x41\\xg\\q\\\\\r\n", "1:1|\"a\tb\nAAxgq\\", postgres},
      {"1\ta\n  \n\t\n", "1:1|a 3:|", postgres},
      {"a\n\nb\n", "1:a 2: 3:b", postgres},
      {"1\ta\\", "1:!", postgres, "backslash"},
      {"1\ta\\\nb\\\tc\\0\\Z\\f\n2\td\re\r\n",
       "1:1|\"a\nb\tc\0\x1a"
       "f 3:2|d\re\r"s,
       mysql},
      {"1\ta\r\n2\t\\N\r\n", "1:1|a 2:2|\\N", mysql},
  };
  check_cases("in.txt", cases);
  check_cases("in.TSV", {{"1\ta,b\n2\t\"c\td\"\n", "1:1|a,b 2:2|\"c\td"}});
}

TEST_CASE("Fixed-width columns are counted in characters") {
  const Files files;
  const std::string layout = files.write("layout.csv", "column,start,length\r\nv,4,3\r\nid,1,2");
  const std::vector<Case> cases{
      {" 1 abcX\n22 яё \n3\n\n", "1:1|abc|X 2:22|яё| 3:3||", {.columns = "1-2,4+3,7"}},
      {"id v\n1  a\n", "{id|v} 2:1|a", {.columns = "1-2,4"}},
      {"1  abc\n", "{v|id} 1:abc|1", {.layout = layout}},
      {"id v\n1  abc\n", "{v|id} 2:abc|1", {.layout = layout}},
      {"1 \xe9\n", "1:!", {.columns = "1,3"}, "--encoding"},
      {"", "", {.columns = "5-3"}, "--columns: \"5-3\""},
      {"", "", {.layout = files.write("bad.csv", "a,b\n")}, "column,start,length"},
      {"", "", {.format = "fixed"}, "needs --columns or --layout"},
      {"", "", {.format = "xml"}, "--format: \"xml\" is unknown"},
      {"", "", {.encoding = "klingon"}, "--encoding"},
  };
  check_cases("in.txt", cases);
}

TEST_CASE("JSON is cut into one cell for each record") {
  const std::vector<Case> cases{
      {"{\"a\":1}\r\n \n{\"a\n[2]", "1:{\"a\":1} 3:{\"a 4:[2]"},
      {"[[1],2]\n[[3],4]\n", "1:[[1],2] 2:[[3],4]"},
      {"[1,\"a\"]", "1:[1,\"a\"]"},
      {"[]", ""},
      {R"([{"a":"]\"\\"},[{}] ,3,"x"])", R"(1:{"a":"]\"\\"} 2:[{}] 3:3 4:"x")"},
      {"\xEF\xBB\xBF\n[\r\n {\r\n  \"a\": 1\r\n },\r\n {}\r\n]\r\n", "1:{ \"a\": 1 } 2:{}"},
      {"{\n\t\"a\": 1\n}\n{\n}\n", "1:{ \"a\": 1 } 2:{ }"},
      {"[{\"a\":\"\n\"},{}]", "1:! 2:{}", {}, "line break"},
      {"[{},{}", "1:{} 2:{}", {}, "cut short"},
      {"[{},{\"a", "1:{} 2:!", {}, "cut short"},
      {"[{} {}]", "1:{}", {}, "follows element 1"},
      {"[{}] x", "1:{}", {}, "the end of the array"},
      {"[{},{\"a\":12345}]", "1:{}", {.max_record_bytes = 8}, "element 2"},
  };
  check_cases("in.json", cases);
}

TEST_CASE("JSON values may break anywhere, and a first line that is cut short stands alone") {
  const std::vector<Case> cases{
      {"{\"a\":1\n}", "1:{\"a\":1 }"},
      {"{\"a\":1,\r\n \"b\":2}\r\n{\"a\":3}\r\n", R"(1:{"a":1, "b":2} 2:{"a":3})"},
      {"{\"a\":[\n{}\n]}\n", "1:{\"a\":[ {} ]}"},
      {"{\"a\":1},\n{\"a\":2},\n", R"(1:{"a":1} 2:{"a":2})"},
      {"[1,\n2]\n[3,\n4]\n", "1:[1, 2] 2:[3, 4]"},
      {"[{\"a\":1},\n{\"a\":2}]\n", R"(1:{"a":1} 2:{"a":2})"},
      {"{\"a\":1,\n{\"a\":2}\n", R"(1:{"a":1, 2:{"a":2})"},
      {"{\"a\":\"x\n{\"a\":2}\n", R"(1:{"a":"x 2:{"a":2})"},
      {"{\"a\":\n{\"a\":2}\n{\"a\":3}\n", R"(1:{"a": 2:{"a":2} 3:{"a":3})"},
  };
  check_cases("in.json", cases);
  check_cases("in.jsonl", cases);
}

}  // namespace
}  // namespace ttbulk::test
