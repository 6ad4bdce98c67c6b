#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ttbulk/iproto/connection.hpp"
#include "ttbulk/schema/space.hpp"

namespace ttbulk::target {

// From the instance's system views. Unset if this user sees no such space.
[[nodiscard]] std::optional<schema::Space> describe_local_space(iproto::Connection& connection,
                                                                const std::string& name);

[[nodiscard]] std::vector<std::string> local_space_names(iproto::Connection& connection);

// From what crud.schema() returned, or just the `metadata` of a crud.select(). The primary index
// has no parts if `indexes` lacks it.
[[nodiscard]] schema::Space describe_crud_space(const iproto::Connection& router,
                                                const std::string& name, iproto::Node format,
                                                iproto::Node indexes);

// Finds bucket_id, and takes keys out of the hands of sequences and defaults: a router hashes a
// null key before the storage fills it in. False if the space has no bucket_id.
bool make_sharded(schema::Space& space);

}  // namespace ttbulk::target
