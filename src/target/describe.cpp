#include "target/describe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "ttbulk/base/text.hpp"

namespace ttbulk::target {
namespace {

using iproto::Node;
using iproto::pack_array;
using iproto::Request;

enum SystemSpace : std::uint32_t {
  kVSpace = 281,
  kVSequence = 286,
  kVIndex = 289,
  kSpaceSequence = 340,
  kVSpaceSequence = 341
};
constexpr std::uint32_t kByName = 2;
constexpr std::uint32_t kMostFields = 1U << 20U;

schema::Type type_of(Node name) {
  return schema::parse_type(name.text()).value_or(schema::Type::any);
}

schema::Space space_with_format(const iproto::Connection& connection, const std::string& name,
                                Node format) {
  schema::Space space;
  space.name = name;
  space.server = {connection.greeting().major, connection.greeting().minor};
  for (const Node& field : format.elements()) {
    // Older servers store a default and then ignore it.
    const bool has_default = space.server.major >= 3 &&
                             !(field.get("default").is_nil() && field.get("default_func").is_nil());
    space.fields.push_back({std::string(field.get("name").text()), type_of(field.get("type")),
                            field.get("is_nullable").is_true(), has_default,
                            static_cast<std::int32_t>(field.get("scale").integer().value_or(0))});
  }
  return space;
}

// An index constrains its fields as a format does.
void add_part(schema::Space& space, std::uint32_t number, Node type, Node options) {
  if (number >= kMostFields) {
    throw iproto::Malformed();
  }
  const std::string path(options.get("path").text());
  const bool collated = !options.get("collation").is_nil() || !options.get("collation_id").is_nil();
  space.indexes.back().parts.push_back({number, collated, path});
  if (space.indexes.back().functional) {
    return;
  }
  if (number >= space.fields.size()) {
    space.fields.resize(number + 1, {.nullable = true});
  }
  schema::Field& field = space.fields[number];
  field.nullable = field.nullable && options.get("is_nullable").is_true();
  if (path.empty() && (field.type == schema::Type::any || field.type == schema::Type::scalar)) {
    field.type = type_of(type);
  }
}

std::optional<std::uint32_t> find_sequence_field(iproto::Connection& connection,
                                                 const schema::Space& space) {
  const std::uint32_t first_part = space.primary().parts.front().field;
  for (const std::uint32_t view : {kVSpaceSequence, kSpaceSequence}) {
    const iproto::Answer found = connection.ask(Request::select(view, 0, pack_array(space.id)));
    if (found.status.ok) {
      if (found.data().size() == 0) {
        return std::nullopt;
      }
      return static_cast<std::uint32_t>(found.data().at(0).at(3).integer().value_or(first_part));
    }
  }
  // All that an older server shows an ordinary user is the sequence that was named after the space.
  const iproto::Answer named =
      connection.ask(Request::select(kVSequence, kByName, pack_array(space.name + "_seq")));
  return named.data().size() == 0 ? std::nullopt : std::optional(first_part);
}

}  // namespace

std::optional<schema::Space> describe_local_space(iproto::Connection& connection,
                                                  const std::string& name) {
  const iproto::Answer spaces = connection.ask(Request::select(kVSpace, kByName, pack_array(name)));
  const Node row = spaces.checked().data().at(0);
  if (row.is_nil()) {
    return std::nullopt;
  }
  schema::Space space = space_with_format(connection, name, row.at(6));
  space.id = row.at(0).require_uint32();
  space.vinyl = row.at(3).text() == "vinyl";
  space.field_count = row.at(4).require_uint32();

  const iproto::Answer indexes = connection.ask(Request::select(kVIndex, 0, pack_array(space.id)));
  for (const Node& index : indexes.checked().data().elements()) {
    space.indexes.push_back({std::string(index.at(2).text()),
                             index.at(4).get("unique").is_true(),
                             !index.at(4).get("func").is_nil(),
                             {},
                             index.at(1).require_uint32(),
                             base::equal_ignoring_case(index.at(3).text(), "tree")});
    for (const Node& part : index.at(5).elements()) {
      const bool plain = part.is_array();
      add_part(space, (plain ? part.at(0) : part.get("field")).require_uint32(),
               plain ? part.at(1) : part.get("type"), part);
    }
  }
  if (space.indexes.empty() || space.primary().parts.empty()) {
    throw base::Error(
        fmt::format("space {} has no primary index, so it cannot hold rows", base::quoted(name)));
  }
  space.indexes.front().unique = true;
  if (const auto field = find_sequence_field(connection, space);
      field && *field < space.fields.size()) {
    space.sequence_field = field;
    space.fields[*field].filled_when_null = true;
  }
  return space;
}

std::vector<std::string> local_space_names(iproto::Connection& connection) {
  const iproto::Answer spaces = connection.ask(Request::select(kVSpace, 0, pack_array()));
  std::vector<std::string> names;
  for (const Node& space : spaces.checked().data().elements()) {
    names.emplace_back(space.at(2).text());
  }
  return names;
}

schema::Space describe_crud_space(const iproto::Connection& router, const std::string& name,
                                  Node format, Node indexes) {
  schema::Space space = space_with_format(router, name, format);
  std::map<std::int64_t, Node> by_id;
  for (const auto& [id, index] : indexes.entries()) {
    by_id.emplace(index.get("id").integer().value_or(0), index);
  }
  for (const auto& [id, index] : by_id) {
    space.indexes.push_back(
        {std::string(index.get("name").text()), index.get("unique").is_true(), false, {}});
    for (const Node& part : index.get("parts").elements()) {
      add_part(space, part.get("fieldno").require_uint32() - 1, part.get("type"), part);
    }
  }
  if (!by_id.contains(0)) {
    space.indexes.insert(space.indexes.begin(), {"", true, false, {}});
  }
  return space;
}

bool make_sharded(schema::Space& space) {
  const auto index = std::ranges::find(space.indexes, "bucket_id", &schema::Index::name);
  space.bucket_field = index == space.indexes.end() || index->parts.empty()
                           ? space.find_field("bucket_id")
                           : std::optional(index->parts.front().field);
  if (!space.bucket_field) {
    return false;
  }
  space.sequence_field.reset();
  for (const schema::KeyPart& part : space.primary().parts) {
    space.fields[part.field].filled_when_null = false;
  }
  space.fields[*space.bucket_field].filled_when_null = true;
  return true;
}

}  // namespace ttbulk::target
