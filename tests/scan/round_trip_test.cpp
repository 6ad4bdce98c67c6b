#include <array>
#include <bit>
#include <cmath>
#include <random>

#include "scan/harness.hpp"
#include "ttbulk/base/packer.hpp"

namespace ttbulk::test {
namespace {

using namespace std::string_view_literals;

constexpr long kRows = 300;

// Seeded tuples with a field of every type that the server has, encoded as an import would.
class Generator {
 public:
  // What the formats can carry grows in this order.
  enum class Reach : std::uint8_t { csv, jsonl, msgpack };

  Generator(const Server& server, Reach reach)
      : reach_(reach), random_(static_cast<unsigned>(reach) + 1) {
    types_ = {"string", "unsigned",  "integer", "number", "double", "boolean", "decimal",
              "uuid",   "varbinary", "array",   "map",    "scalar", "any"};
    has_dates_ = server.version_at_least(2, 10);
    if (has_dates_) {
      types_ = types_ + Strings{"datetime", "interval"};
    }
    if (server.version_at_least(3, 1)) {
      types_ = types_ + Strings{"int8", "uint64", "float32", "float64"};
    }
  }

  [[nodiscard]] std::string fields() const {
    std::string text = "id:unsigned";
    for (const std::string& type : types_) {
      text += fmt::format(" a_{0}:{0}?", type);
    }
    return text;
  }

  std::string tuple(long id) {
    out_.clear();
    packer_.pack_array(static_cast<std::uint32_t>(types_.size() + 1)).pack_int64(id);
    for (const std::string& type : types_) {
      below(6) == 0 ? void(packer_.pack_nil()) : put(type, 0);
    }
    return std::string(out_.view());
  }

 private:
  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  std::uint64_t any_width() { return random_() >> below(64); }
  std::int64_t around_zero(std::int64_t bound) {
    return static_cast<std::int64_t>(below(static_cast<std::uint64_t>(2 * bound))) - bound;
  }

  std::string text(bool any_bytes) {
    constexpr std::array kPieces{"a"sv,  "\""sv, ","sv,    "\n"sv,     "\r\n"sv,  "\t"sv,
                                 " "sv,  "\\"sv, "\\N"sv,  "null"sv,   "1,234"sv, "\u044f"sv,
                                 "\0"sv, ";"sv,  "\x01"sv, "\ufeff"sv, "{"sv,     "\U0001f600"sv};
    std::string result;
    for (std::uint64_t left = below(10) == 0 ? below(200) : below(4); left != 0; --left) {
      result += any_bytes ? std::string(1, static_cast<char>(random_()))
                          : std::string(kPieces[below(kPieces.size())]);
    }
    return result;
  }

  template <typename Bits>
  void put_bits(char marker, Bits bits) {
    out_.write(&marker, 1);
    for (int shift = 8 * sizeof bits - 8; shift >= 0; shift -= 8) {
      const auto byte = static_cast<char>(bits >> shift);
      out_.write(&byte, 1);
    }
  }

  void put_double(bool may_be_whole) {
    constexpr std::array kEdges{0.1,         1.234, 5e-324, HUGE_VAL, -HUGE_VAL,
                                double{NAN}, 1e300, 0.0,    4.0,      1e18};
    double number = below(2) == 0 ? std::bit_cast<double>(random_()) : kEdges[below(kEdges.size())];
    if (!may_be_whole && std::abs(number) < 0x1p65 && number == std::trunc(number)) {
      number = 0.5;
    }
    put_bits('\xcb', std::bit_cast<std::uint64_t>(std::isnan(number) ? double{NAN} : number));
  }

  void put_extension(std::int8_t type, std::string_view body) {
    packer_.pack_ext(body.size(), type);
    out_.append(body);
  }

  void put_decimal() {
    const std::uint64_t count = 1 + below(38);
    std::string body(1, static_cast<char>(count < 30 && below(8) == 0 ? -5 : int(below(38))));
    std::string nibbles(count % 2 == 0 ? 1 : 0, 0);
    for (std::uint64_t place = 0; place < count; ++place) {
      nibbles += static_cast<char>(place == 0 ? 1 + below(9) : below(10));
    }
    nibbles += static_cast<char>(0xc + below(2));
    for (std::size_t at = 0; at < nibbles.size(); at += 2) {
      body += static_cast<char>(nibbles[at] << 4 | nibbles[at + 1]);
    }
    put_extension(1, body);
  }

  void put_datetime() {
    const struct {
      std::int64_t seconds;
      std::int32_t nanos;
      std::int16_t offset;
      std::int16_t zone;
    } date{around_zero(reach_ == Reach::msgpack ? 1'000'000'000'000 : 60'000'000'000),
           static_cast<std::int32_t>(below(2) * below(1'000'000'000)),
           static_cast<std::int16_t>(below(2) == 0 ? 0 : around_zero(720)),
           static_cast<std::int16_t>(reach_ == Reach::msgpack ? below(2) * 947 : 0)};
    const bool bare = date.nanos == 0 && date.offset == 0 && date.zone == 0;
    put_extension(4, {reinterpret_cast<const char*>(&date), bare ? 8 : sizeof date});
  }

  void put_interval() {
    base::Buffer body;
    body.append("\1");
    for (int part = 0; part < 8; ++part) {
      if (const std::int64_t amount = around_zero(1000); amount != 0 && below(2) == 0) {
        ++body.data()[0];
        base::Packer(body).pack_int(part).pack_int64(amount);
      }
    }
    base::Packer(body).pack_int(8).pack_int(reach_ == Reach::msgpack ? 2 : 1);
    put_extension(6, body.view());
  }

  void put_container(bool map, int depth) {
    const auto count = static_cast<std::uint32_t>(depth < 3 ? below(4) : 0);
    map ? packer_.pack_map(count) : packer_.pack_array(count);
    for (std::uint32_t index = 0; index < count; ++index) {
      if (map && reach_ == Reach::msgpack && below(2) == 0) {
        packer_.pack_uint32(1000 + index);
      } else if (map) {
        base::pack_string(out_, text(false) + std::to_string(index));
      }
      below(8) == 0 ? void(packer_.pack_nil()) : put("any", depth + 1);
    }
  }

  // A field with no type of its own is text in CSV.
  std::string choose_type(bool containers, int depth) {
    if (reach_ == Reach::csv && depth == 0) {
      return "string";
    }
    Strings types{"string", "integer", "number", "boolean", "decimal", "varbinary"};
    types = types + (has_dates_ ? Strings{"datetime", "uuid"} : Strings{}) +
            (containers ? Strings{"array", "map"} : Strings{});
    return types[below(types.size())];
  }

  void put(const std::string& type, int depth) {
    if (type == "any" || type == "scalar") {
      put(choose_type(type == "any", depth), depth);
    } else if (type == "string") {
      base::pack_string(out_, text(reach_ == Reach::msgpack));
    } else if (type == "varbinary") {
      const std::string bytes = text(reach_ != Reach::csv || depth != 0);
      packer_.pack_bin(static_cast<std::uint32_t>(bytes.size()));
      out_.append(bytes);
    } else if (type == "unsigned" || type == "uint64") {
      packer_.pack_uint64(any_width());
    } else if (type == "integer" || (type == "number" && below(2) == 0)) {
      packer_.pack_int64(static_cast<std::int64_t>(below(2) == 0 ? any_width() : ~any_width()));
    } else if (type == "int8") {
      packer_.pack_int64(around_zero(128));
    } else if (type == "decimal" || (type == "number" && reach_ != Reach::csv && below(2) == 0)) {
      put_decimal();
    } else if (type == "number" || type == "double" || type == "float64") {
      put_double(type != "number");
    } else if (type == "float32") {
      put_bits('\xca',
               std::bit_cast<std::uint32_t>(static_cast<float>(around_zero(1'000'000)) / 7));
    } else if (type == "boolean") {
      below(2) == 0 ? packer_.pack_true() : packer_.pack_false();
    } else if (type == "uuid") {
      const std::array<std::uint64_t, 2> halves{random_(), random_() & ~std::uint64_t{0x40}};
      put_extension(2, {reinterpret_cast<const char*>(halves.data()), sizeof halves});
    } else if (type == "datetime") {
      put_datetime();
    } else if (type == "interval") {
      put_interval();
    } else {
      put_container(type == "map", depth);
    }
  }

  Reach reach_;
  std::mt19937_64 random_;
  Strings types_;
  bool has_dates_ = false;
  base::Buffer out_;
  base::Packer packer_{out_};
};

// Past both ttbulk and the server's Lua, so that the space holds exactly these bytes.
void fill(const Scenario& scenario, Generator& generator) {
  std::string tuples;
  for (long id = 1; id <= kRows; ++id) {
    tuples += lua_string(generator.tuple(id)) + ",";
  }
  scenario.on_masters(fmt::format(R"(
    local ffi = require('ffi')
    pcall(ffi.cdef, 'int box_insert(uint32_t, const char *, const char *, void *);')
    local function insert(tuple)
      local bytes = ffi.cast('const char *', tuple)
      assert(ffi.C.box_insert(space.id, bytes, bytes + #tuple, nil) == 0, tostring(box.error.last()))
    end
    jit.off(insert)
    for _, tuple in ipairs{{{}}} do insert(tuple) end)",
                                  tuples));
}

void copy_by_file(const Scenario& from, Scenario& to, const std::string& file,
                  const Strings& flags) {
  expect_exit(export_to(from, to.dir.path(file), flags), 0);
  to.input = file;
  expect(to.run({"--verify"}), {.imported = kRows});
}

TEST_CASE("export then import keeps the checksum, for every type and format") {
  using enum Generator::Reach;
  const std::tuple<Generator::Reach, const char*, Strings> trips[] = {
      {csv, "rows.csv", {}},
      {csv, "rows.tsv.gz", {"--header"}},
      {jsonl, "rows.jsonl", {}},
      {msgpack, "rows.msgpack", {}},
      {msgpack, "rows.msgpack.zst", {"--header"}}};
  for (const auto& [reach, file, flags] : trips) {
    INFO(file);
    Generator generator(shared_deployment(Route::box).master(), reach);
    const SpaceSpec spec{.fields = generator.fields()};
    const Scenario source(Route::box, spec);
    fill(source, generator);
    const std::string sum = sum_of(source);

    Scenario copy(Route::box, spec);
    copy_by_file(source, copy, file, flags);
    expect_equal(copy.deployment.packed_rows(copy.space),
                 source.deployment.packed_rows(source.space));
    expect_equal(sum_of(copy), sum);
    expect_equal(sum_of(copy, {"--file", file}), sum);

    Scenario sharded(Route::direct, spec);
    copy_by_file(source, sharded, file, flags);
    for (const Route route : cluster_routes()) {
      INFO(route);
      sharded.uri = sharded.deployment.uri(user_for(route));
      expect_equal(sum_of(sharded), sum);
      Scenario back(Route::direct, spec);
      copy_by_file(sharded, back, file, flags);
      expect_equal(sum_of(back), sum);
    }
  }
}

TEST_CASE("a checksum ignores how a value is encoded") {
  const auto sum_of_bytes = [](std::string_view tuple) {
    Scenario scenario(Route::box, {.fields = ""});
    scenario.input = "input.msgpack";
    expect(scenario.import(tuple), {.imported = 1});
    return sum_of(scenario);
  };
  const std::string plain = sum_of_bytes("\x92\x01\x93\x05\xa1x\x82\xa1k\x01\xa1l\x02");
  CHECK(sum_of_bytes(
            "\x93\x01\xdc\x00\x03\xd1\x00\x05\xd9\x01x\x82\xa1l\xca\x40\0\0\0\xa1k\x01\xc0"sv) ==
        plain);
  CHECK(sum_of_bytes("\x92\x01\x93\x05\xa1x\x82\xa1k\x02\xa1l\x01") != plain);
}

}  // namespace
}  // namespace ttbulk::test
