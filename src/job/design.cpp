#include "job/design.hpp"

#include <fmt/core.h>

#include "ttbulk/reader/input.hpp"
#include "ttbulk/value/spec.hpp"

namespace ttbulk::job {

schema::Space design_space(const ImportOptions& options, const std::vector<std::string>& inputs,
                           const Destination& destination, const std::atomic<bool>& /*unused*/) {
  reader::Input input(inputs, options.reader,
                      {.needs_header = true, .max_columns = reader::kMaxCells}, {});
  reader::RecordChunk chunk;
  input.next(chunk);
  schema::Space space{
      .name = options.target.space, .vinyl = options.design.vinyl, .server = destination.server};
  std::vector<std::string> key = options.design.key;
  for (const std::string& name : chunk.source->columns) {
    space.fields.push_back({.name = name, .type = schema::Type::string, .nullable = true});
  }
  if (const auto& declared = chunk.source->declaration) {
    for (std::size_t column = 0; column < space.fields.size(); ++column) {
      const schema::Type type = value::type_named(declared->columns[column].type);
      space.fields[column].type =
          value::server_has(space.server, type) ? type : schema::Type::string;
      space.fields[column].nullable = declared->columns[column].nullable;
    }
    key = key.empty() ? declared->key : key;
  }
  space.indexes.push_back({.name = "primary", .unique = true});
  for (const std::string& name : key.empty() ? std::vector{space.fields.at(0).name} : key) {
    const std::uint32_t field = space.find_field(name).value();
    space.fields[field].nullable = false;
    space.indexes[0].parts.push_back({.field = field});
  }
  if (destination.sharded) {
    space.bucket_field = static_cast<std::uint32_t>(space.fields.size());
    space.fields.push_back(
        {.name = "bucket_id", .type = schema::Type::unsigned_integer, .filled_when_null = true});
    space.indexes.push_back({.name = "bucket_id", .parts = {{.field = *space.bucket_field}}});
  }
  return space;
}

}  // namespace ttbulk::job
