#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "target/describe.hpp"
#include "target/instance.hpp"
#include "target/routes.hpp"
#include "target/scanners.hpp"

namespace ttbulk::target {
namespace {

using iproto::Request;

// Any instance will do, but a replica may lag, so one that takes writes comes first.
Link link_to_entry(iproto::Loop& loop, const Options& options) {
  Connections connections(options.addresses.size());
  reconnect(connections, loop, options);
  std::vector<int> ranks;
  for (const auto& connection : connections) {
    ranks.push_back(!connection ? 2 : connections.size() > 1 && ask_ballot(*connection).read_only);
  }
  const auto best = static_cast<std::size_t>(std::ranges::min_element(ranks) - ranks.begin());
  return {loop, options, options.addresses[best], std::move(connections[best])};
}

}  // namespace

std::unique_ptr<Scanner> open_scanner(iproto::Loop& loop, const Options& options) {
  Link link = link_to_entry(loop, options);
  Entry entry = find_entry(link.open(), options);
  if (!entry.router) {
    return open_box_scanner(loop, options, std::move(link), std::move(entry.reason));
  }
  const Router& router = *entry.router;
  std::unique_ptr<Scanner> direct;
  std::string reason = try_direct(options, router, "read straight from", [&] {
    direct = open_direct_scanner(loop, options, link_masters(loop, options, link.open()),
                                 router.bucket_count);
  });
  return direct ? std::move(direct)
                : open_crud_scanner(loop, options, std::move(link), router, std::move(reason));
}

std::vector<std::string> list_spaces(iproto::Loop& loop, const Options& options) {
  Link link = link_to_entry(loop, options);
  std::vector<std::string> names = local_space_names(link.open());
  const Router router = options.route == "box" ? Router() : probe_router(link.open(), "_bucket");
  if (router.has_crud || router.bucket_count != 0) {
    const iproto::Answer schema = link.open().ask(Request::call("crud.schema"));
    for (const auto& [name, space] : schema.data().at(0).entries()) {
      names.emplace_back(name.text());
    }
    if (!schema.status.ok || !schema.data().at(1).is_nil()) {
      names.append_range(
          local_space_names(link_masters(loop, options, link.open()).front().open()));
    }
  }
  std::erase_if(names, [](const std::string& name) { return name.starts_with('_'); });
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace ttbulk::target
