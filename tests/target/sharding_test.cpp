#include "ttbulk/target/sharding.hpp"

#include "catch.hpp"
#include "ttbulk/target/trouble.hpp"
#include "ttbulk/target/tuple.hpp"

using namespace ttbulk;
using target::ShardingFunction;

namespace {

std::string bytes(std::string_view hex) {
  std::string out;
  for (; !hex.empty(); hex.remove_prefix(2)) {
    out += static_cast<char>(std::stoi(std::string(hex.substr(0, 2)), nullptr, 16));
  }
  return out;
}

}  // namespace

TEST_CASE("keys hash as they do on a vshard router") {
  const auto [key, strcrc32, mpcrc32] = GENERATE(table<std::string, std::uint32_t, std::uint32_t>({
      {"9101", 0x6f0a661c, 0x5fe92fad},
      {"91cb3ff0000000000000", 0x6f0a661c, 0x5fe92fad},  // 1.0
      {"91ff", 0x73a19b8e, 0x00ffffff},
      {"91a0", 0xffffffff, 0xffffffff},
      {"91a9313233343536373839", 0x1cf96d7c, 0x1cf96d7c},
      {"91cf00005af3107a3fff", 0x8b948cbe, 0x7ef80fa1},  // 10^14 - 1
      {"91cf00005af3107a4000", 0xd8dbb978, 0x8ba5828a},
      {"91d3ffffa50cef85c000", 0x2afd13ca, 0xa9005597},  // -10^14
      {"91cfffffffffffffffff", 0x8da18adc, 0x88ec6efa},
      {"91cb3ff8000000000000", 0x257e6440, 0xc38cb5b1},  // 1.5
      {"91cb430c6bf526340000", 0xa937303e, 0xbb21d228},  // 1e15
      {"91c3", 0xf6f78182, 0x7d5f799e},
      {"91c0", 0xe77c0d08, 0x6e0f8a6a},
      {"91c7030102150c", 0x71bd2a69, 0xc9271c5e},  // 1.50
      {"91d802f6423bdfb49e4913b3610740c9702e4b", 0xd00dc6fc, 0xc9957189},
      {"91d70400f1536500000000", 0xe5cc0a00, 0x3bf0b823},  // 2023-11-14T22:13:20Z
      {"9201a3616263", 0x02b327fb, 0x3cf2824d},
  }));
  CAPTURE(key);
  const std::string tuple = bytes(key);
  std::vector<std::string_view> fields(static_cast<std::size_t>(tuple[0] & 0xf));
  target::split_fields(tuple, fields);
  CHECK(target::key_checksum(ShardingFunction::strcrc32, fields) == strcrc32);
  CHECK(target::key_checksum(ShardingFunction::mpcrc32, fields) == mpcrc32);
}

TEST_CASE("decimals print as Lua prints them") {
  const auto [data, text] = GENERATE(table<std::string, std::string>({
      {"000c", "0"},
      {"0201234d", "-12.34"},
      {"031c", "0.001"},
      {"061c", "0.000001"},
      {"071c", "0.0000001"},
      {"f61c", "10000000000"},
      {"ff123c", "1230"},
      {"020c", "0.00"},
  }));
  CHECK(target::decimal_text(bytes(data)) == text);
}

TEST_CASE("a trip through Lua makes no other tuple") {
  schema::Space space;
  space.fields = {{.name = "id"}, {.name = "bucket_id", .filled_when_null = true}};
  const auto [ours, theirs, same] = GENERATE(table<std::string, std::string, bool>({
      {"9201c0", "920107", true},
      {"920106", "920107", false},
      {"9301c0cb4000000000000000", "93010702", true},
      {"9301c0c0", "920107", true},
      {"920107", "93010701", false},
      {"93010782a16101a16202", "93010782a16202a16101", true},
      {"930107cf0020000000000001", "930107cb4340000000000000", false},  // 2^53 + 1 and 2^53
  }));
  CAPTURE(ours, theirs);
  CHECK(target::same_tuple(space, iproto::Document(bytes(ours)).root(),
                           iproto::Document(bytes(theirs)).root()) == same);
}

TEST_CASE("only the server's own words make an error its condition") {
  CHECK(
      target::server_condition(0, "Failed to allocate 64 bytes in slab allocator for memtx_tuple"));
  CHECK_FALSE(target::server_condition(
      0, "Failed to allocate 2097170 bytes for tuple: tuple is too large."));
  CHECK_FALSE(
      target::server_condition(0, "Duplicate key exists ... new tuple - [1, \"timed out\"]"));
}
