#include "harness.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <msgpack/object.hpp>
#include <msgpack/unpack.hpp>
#include <sstream>
#include "catch.hpp"

#include "ttbulk/base/error.hpp"

namespace ttbulk::test {
namespace {

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : text) {
    if (c == separator) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

reader::RecordChunk make_chunk(const Table& table, std::size_t first, bool whole_lines) {
  reader::RecordChunk chunk;
  for (std::size_t row = first; row < std::min(first + table.chunk_records, table.rows.size());
       ++row) {
    reader::Record record{.line = row + (table.header.empty() ? 1 : 2),
                          .offset = static_cast<std::uint32_t>(chunk.bytes.size()),
                          .size = static_cast<std::uint32_t>(table.rows[row].size() + 1),
                          .first_cell = static_cast<std::uint32_t>(chunk.cells.size()),
                          .ending_size = 1};
    for (const std::string& cell : split(table.rows[row], whole_lines ? '\n' : '|')) {
      const std::uint32_t quote = cell.starts_with('"') ? 1 : 0;
      chunk.cells.push_back({static_cast<std::uint32_t>(chunk.bytes.size()) + quote,
                             static_cast<std::uint32_t>(cell.size()) - 2 * quote,
                             quote != 0 ? reader::Cell::Kind::quoted : reader::Cell::Kind::bare});
      chunk.bytes.append(cell + "\n");
      ++record.cell_count;
    }
    chunk.records.push_back(record);
  }
  return chunk;
}

std::string show(const msgpack::object& object) {
  std::vector<std::string> items;
  switch (object.type) {
    case msgpack::type::ARRAY:
      for (const msgpack::object& item : std::span(object.via.array.ptr, object.via.array.size)) {
        items.push_back(show(item));
      }
      return fmt::format("[{}]", fmt::join(items, ","));
    case msgpack::type::FLOAT64: {
      const std::string text = fmt::format("{}", object.via.f64);
      return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
    }
    case msgpack::type::EXT: {
      const auto* bytes = reinterpret_cast<const unsigned char*>(object.via.ext.data());
      return fmt::format("ext{}:{:02x}", int{object.via.ext.type()},
                         fmt::join(bytes, bytes + object.via.ext.size, ""));
    }
    default:
      return (std::ostringstream() << object).str();
  }
}

}  // namespace

schema::Space space_of(std::string_view fields) {
  schema::Space space{.name = "t", .server = {3, 3}};
  for (std::string entry : split(fields, ' ')) {
    schema::Field field{.nullable = entry.ends_with('?'), .filled_when_null = entry.ends_with('!')};
    entry.resize(entry.find_last_not_of("?!") + 1);
    field.name = split(entry, ':')[0];
    field.type = schema::parse_type(split(entry, ':')[1]).value_or(schema::Type::any);
    if (field.name == "bucket_id") {
      space.bucket_field = space.fields.size();
      field.filled_when_null = true;
    }
    space.fields.push_back(field);
  }
  space.indexes.push_back({.name = "pk", .unique = true, .parts = {{.field = 0}}});
  return space;
}

std::vector<std::string> convert_table(convert::Converter& converter, const Table& table) {
  const bool whole_lines = converter.hints().whole_lines;
  const auto source = std::make_shared<reader::Source>();
  source->origin.name = "in.csv";
  source->delimiter = table.delimiter;
  if (!table.header.empty()) {
    source->columns = split(table.header, '|');
    source->width = static_cast<std::uint32_t>(source->columns.size());
  } else if (!table.rows.empty()) {
    source->width = make_chunk(table, 0, whole_lines).records.front().cell_count;
  }
  if (!table.stream) {
    source->rescan = [&](const auto& visit) {
      for (std::size_t first = 0;
           first < table.rows.size() && visit(make_chunk(table, first, whole_lines));) {
        first += table.chunk_records;
      }
    };
  }

  std::vector<std::string> results;
  convert::TupleChunk tuples;
  do {
    reader::RecordChunk chunk = make_chunk(table, results.size(), whole_lines);
    chunk.source = source;
    converter.plan_for(chunk)->convert(chunk, tuples);
    auto fault = tuples.faults.begin();
    std::size_t start = 0;
    for (const std::uint32_t end : tuples.ends) {
      if (end == start) {
        results.push_back(fault->kind == convert::Fault::Kind::filtered ? "dropped"
                                                                        : "! " + fault->reason);
        ++fault;
      } else {
        results.push_back(show(*msgpack::unpack(tuples.bytes.data(), end, start)));
      }
    }
  } while (results.size() < table.rows.size());
  converter.finish();
  return results;
}

std::string outcome(const schema::Space& space, const convert::Options& options,
                    const Table& table) {
  try {
    const std::chrono::seconds start(1'700'000'000);
    convert::Converter converter(space, options, {std::chrono::system_clock::time_point(start), 7});
    return fmt::format("{}", fmt::join(convert_table(converter, table), " "));
  } catch (const base::UsageError& error) {
    return fmt::format("usage: {}", error.what());
  } catch (const base::Error& error) {
    return fmt::format("refused: {}", error.what());
  }
}

bool fits(const std::string& text, const std::string& pattern) {
  std::string escaped;
  for (const char c : pattern) {
    escaped += c == '*' ? "*" : std::string{'\\', c};
  }
  return fnmatch(escaped.c_str(), text.c_str(), 0) == 0;
}

void check(const std::vector<Case>& cases) {
  for (const Case& test : cases) {
    const std::string actual = outcome(space_of(test.fields), test.options, test.table);
    CAPTURE(test.fields, test.table.header, test.table.rows, test.expected, actual);
    CHECK(fits(actual, test.expected));
  }
}

}  // namespace ttbulk::test
