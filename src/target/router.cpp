#include "target/router.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "target/describe.hpp"
#include "ttbulk/base/nearest.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::target {
namespace {

using iproto::Answer;
using iproto::Node;
using iproto::pack_array;
using iproto::pack_map;
using iproto::Packed;
using iproto::Request;

constexpr std::uint32_t kBucketsAtOnce = 30000;

Answer select_nothing(iproto::Connection& router, const std::string& space,
                      const std::string& options) {
  return router.ask(Request::call("crud.select", pack_array(space, iproto::kNil, Packed{options})));
}

// Where crud.schema is absent or hides the primary index: asked for no fields, crud adds the key's.
void find_primary_key(iproto::Connection& router, schema::Space& space) {
  const Answer answer =
      select_nothing(router, space.name, pack_map("first", 0, "fields", Packed{pack_array()}));
  for (const Node& field : answer.checked().data().at(0).get("metadata").elements()) {
    if (const auto number = space.find_field(field.get("name").text())) {
      space.indexes.front().parts.push_back({*number});
    }
  }
  if (space.primary().parts.empty()) {
    throw base::Error(
        fmt::format("crud does not show the primary key of space {}", base::quoted(space.name)));
  }
}

}  // namespace

Router probe_router(iproto::Connection& connection, const std::string& space) {
  Router router;
  const Answer count = connection.ask(Request::call("vshard.router.bucket_count"));
  if (count.data().at(0).integer()) {
    router.bucket_count = count.data().at(0).require_uint32();
  }
  Answer answer = connection.ask(Request::call("crud.schema", pack_array(space)));
  if (const Node schema = answer.data().at(0); schema.is_map()) {
    router.space =
        describe_crud_space(connection, space, schema.get("format"), schema.get("indexes"));
  } else if (!answer.status.ok) {
    answer = select_nothing(connection, space, pack_map("first", 0));
    if (const Node format = answer.data().at(0).get("metadata"); format.is_array()) {
      router.space = describe_crud_space(connection, space, format, Node());
    }
  }
  if (router.space && router.space->primary().parts.empty()) {
    find_primary_key(connection, *router.space);
  }
  router.has_crud = answer.status.ok;
  router.crud_error =
      answer.status.ok ? answer.data().at(1).get("err").text() : answer.status.message;
  return router;
}

const schema::Space& require_crud_space(const Router& router, iproto::Connection& connection,
                                        const std::string& name) {
  if (router.space) {
    return *router.space;
  }
  const Answer schema = connection.ask(Request::call("crud.schema"));
  std::vector<std::string> names;
  for (const auto& [known, space] : schema.data().at(0).entries()) {
    names.emplace_back(known.text());
  }
  throw base::Error(fmt::format("crud on {} cannot describe space {}: {}{}", connection.name(),
                                base::quoted(name), router.crud_error,
                                base::suggestion(name, names)));
}

std::vector<ReplicaSet> ask_replica_sets(iproto::Connection& router) {
  const Answer info = router.ask(Request::call("vshard.router.info"));
  std::vector<ReplicaSet> replica_sets;
  for (const auto& [id, replica_set] : info.checked().data().at(0).get("replicasets").entries()) {
    const Node master = replica_set.get("master");
    replica_sets.push_back({std::string(id.text()), std::string(master.get("uri").text()),
                            std::string(master.get("uuid").text()),
                            std::string(master.get("name").text())});
  }
  return replica_sets;
}

iproto::Address master_address(const ReplicaSet& replica_set, const Options& options) {
  if (replica_set.uri.empty()) {
    throw iproto::RequestError(iproto::code::kLost,
                               fmt::format("replica set {} has no master", replica_set.id));
  }
  // The router shows its own login, and perhaps parameters; neither is for us.
  iproto::Address address =
      iproto::parse_address(replica_set.uri.substr(0, replica_set.uri.find('?')));
  address.credentials = options.addresses.front().credentials;
  return address;
}

void check_is_master_of(const ReplicaSet& replica_set, const iproto::Connection& instance,
                        std::string_view instance_name) {
  if (replica_set.instance_uuid.empty()
          ? instance_name != replica_set.instance_name
          : instance.greeting().instance_uuid != replica_set.instance_uuid) {
    throw base::Error(
        fmt::format("from here, {} is not the storage that the router means", instance.name()));
  }
}

std::vector<std::uint32_t> ask_bucket_owners(iproto::Connection& router,
                                             std::uint32_t bucket_count) {
  std::vector<std::uint32_t> owners(std::size_t{bucket_count} + 1, Sharding::kUnknownOwner);
  std::map<std::string, std::uint32_t, std::less<>> numbers;
  for (std::uint32_t offset = 0; offset < bucket_count; offset += kBucketsAtOnce) {
    const Answer page =
        router.ask(Request::call("vshard.router.buckets_info", pack_array(offset, kBucketsAtOnce)));
    if (!page.status.ok) {
      return {};
    }
    for (const auto& [bucket, info] : page.data().at(0).entries()) {
      const std::string_view owner =
          (info.get("name").is_nil() ? info.get("uuid") : info.get("name")).text();
      if (!owner.empty() && bucket.require_uint32() <= bucket_count) {
        owners[bucket.require_uint32()] = numbers.emplace(owner, numbers.size()).first->second;
      }
    }
  }
  return owners;
}

std::string choose_sharding(Sharding& sharding, const schema::Space& space, const Options& options,
                            std::optional<Node> ddl) {
  if (!ddl && (options.sharding_key.empty() || options.sharding_function.empty())) {
    return "the sharding key and function are not known";
  }
  const Node metadata = ddl.value_or(Node());
  std::vector<std::string> names = options.sharding_key;
  for (const Node& name : (names.empty() ? metadata.get("sharding_key_def") : Node()).elements()) {
    names.emplace_back(name.text());
  }
  for (const std::string& name : names) {
    const auto field = space.find_field(name);
    if (!field) {
      throw base::Error(fmt::format("the sharding key names {}, which is no field of space {}{}",
                                    base::quoted(name), base::quoted(space.name),
                                    base::suggestion(name, space.field_names())));
    }
    sharding.key_fields.push_back(*field);
  }
  for (std::size_t part = 0; names.empty() && part < space.primary().parts.size(); ++part) {
    sharding.key_fields.push_back(space.primary().parts[part].field);
  }
  if (sharding.bucket_count == 0) {
    return "the bucket count is not known";
  }
  for (const std::uint32_t field : sharding.key_fields) {
    if (!can_hash(space.fields[field].type)) {
      return fmt::format("only a router can hash the sharding key's {}",
                         space.describe_field(field));
    }
  }
  const Node function = metadata.get("sharding_func_def");
  sharding.function =
      parse_sharding_function(!options.sharding_function.empty() ? options.sharding_function
                              : function.is_nil()                ? "strcrc32"
                                                                 : function.text());
  return sharding.function ? "" : "the space has a custom sharding function";
}

void identify_routers(base::Identity& identity, const iproto::Connection& router,
                      const Options& options) {
  identity.instances.insert(router.greeting().instance_uuid);
  for (const iproto::Address& address : options.addresses) {
    identity.addresses.insert(address.text());
  }
}

}  // namespace ttbulk::target
