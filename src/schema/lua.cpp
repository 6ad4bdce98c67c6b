#include "ttbulk/schema/lua.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ttbulk/base/text.hpp"

namespace ttbulk::schema {
namespace {

std::string field_lua(const Field& field) {
  return fmt::format("{{name = {}, type = '{}'{}{}}}", lua_string(field.name),
                     type_name(field.type),
                     field.scale != 0 ? fmt::format(", scale = {}", field.scale) : "",
                     field.nullable ? ", is_nullable = true" : "");
}

std::string index_lua(const Space& space, const Index& index) {
  std::vector<std::string> parts;
  parts.reserve(index.parts.size());
  for (const KeyPart& part : index.parts) {
    // By number, since Tarantool may take a name with a dot or a bracket for a JSON path.
    parts.push_back(fmt::format("{{field = {}, type = '{}'}}", part.field + 1,
                                type_name(space.fields[part.field].type)));
  }
  const bool counts = &index == &space.primary() && space.sequence_field;
  return fmt::format("space:create_index({}, {{parts = {{{}}}{}{}}})", lua_string(index.name),
                     fmt::join(parts, ", "), index.unique ? "" : ", unique = false",
                     counts ? ", sequence = true" : "");
}

}  // namespace

std::string lua_string(std::string_view text) {
  const bool printable = base::printable(text) == text;
  std::string literal = "'";
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (character == '\'' || character == '\\') {
      literal += {'\\', character};
    } else if (byte < ' ' || (byte > '~' && !printable)) {
      literal += fmt::format("\\{:03}", byte);
    } else {
      literal += character;
    }
  }
  return literal + "'";
}

std::string creation_lua(const Space& space) {
  std::string lua = fmt::format(
      "if box.space[{0}] == nil then\n"
      "    local space = box.schema.space.create({0}, {{\n"
      "        engine = '{1}',\n"
      "        format = {{\n",
      lua_string(space.name), space.vinyl ? "vinyl" : "memtx");
  for (const Field& field : space.fields) {
    lua += fmt::format("            {},\n", field_lua(field));
  }
  lua += "        },\n    })\n";
  for (const Index& index : space.indexes) {
    lua += fmt::format("    {}\n", index_lua(space, index));
  }
  return lua + "end\n";
}

}  // namespace ttbulk::schema
