#include "support/deployment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace ttbulk::test {
namespace {

std::string_view role_of(Kind kind) {
  constexpr std::array roles{"plain", "storage", "playground", "stand_in"};
  return roles.at(static_cast<std::size_t>(kind));
}

std::string call_on_space(std::string_view function, std::string_view space) {
  return fmt::format("return require('spaces').{}({})", function, lua_string(space));
}

}  // namespace

bool have_real_crud() {
  static const bool found = [] {
    Server probe;
    probe.set_boot("");
    probe.start();
    return probe.eval("return require('roles').have_real_crud()") == "true";
  }();
  if (!found) {
    report_skipped(
        "cases that need real crud and vshard, which Lua does not find; stand-ins serve in the "
        "others");
  }
  return found;
}

std::string uri_of(User user, std::string_view address) {
  constexpr std::array names{"loader", "clerk", "writer"};
  return fmt::format("{}:{}@{}", names.at(static_cast<std::size_t>(user)), password, address);
}

Deployment::Deployment(Layout layout) : layout_(std::move(layout)) {
  const bool cluster = layout_.kind == Kind::cluster;
  masters_.resize(cluster ? layout_.storages : 1);
  members_.resize(masters_.size() * (layout_.replicas ? 2 : 1));
  routers_.resize(cluster ? layout_.routers : 0);
  write_boot_scripts();
  for (Server& server : members_) {
    server.start();
  }
  for (Server& server : routers_) {
    server.start();
  }
}

void Deployment::write_boot_scripts() {
  const std::size_t members_in_set = members_.size() / masters_.size();
  const auto write = [&](const Server& server, std::string_view role) {
    std::string sets;
    for (std::size_t set = 0; set < masters_.size(); ++set) {
      sets += fmt::format("{{master = {}", masters_[set] + 1);
      for (std::size_t index = 0; index < members_in_set; ++index) {
        const Server& peer = member(set, index);
        // ttbulk learns the storages' addresses from the router.
        sets += ", " + lua_string(role == "router" ? address_of(peer) : peer.address());
      }
      sets += "}, ";
    }
    server.set_boot(fmt::format(
        "require('roles').{}{{address = '{}', sets = {{{}}}, crud = {}, password = '{}', "
        "config = {}, cluster = {}}}",
        role, server.address(), sets, layout_.crud, password, layout_.config,
        members_[0].port().number()));
  };
  for (const Server& server : members_) {
    write(server, role_of(layout_.kind));
  }
  for (const Server& server : routers_) {
    write(server, "router");
  }
}

Server& Deployment::member(std::size_t set, std::size_t index) {
  return members_.at(set * (layout_.replicas ? 2 : 1) + index);
}

Server& Deployment::entry(std::size_t router) {
  return routers_.empty() ? master() : routers_.at(router);
}

std::string Deployment::uri(User user) { return uri_of(user, address_of(entry())); }

std::string Deployment::address_of(const Server& server) {
  return layout_.proxied ? proxy_.front(server.port()) : server.address();
}

void Deployment::on_masters(std::string_view lua) {
  for (std::size_t set = 0; set < replica_sets(); ++set) {
    master(set).eval(lua);
  }
}

long Deployment::sum(std::string_view lua) {
  long total = 0;
  for (std::size_t set = 0; set < replica_sets(); ++set) {
    total += master(set).number(lua);
  }
  return total;
}

void Deployment::await_replica(std::size_t set) {
  const std::string lsn = master(set).eval("return box.info.lsn");
  const std::string id = master(set).eval("return box.info.id");
  const std::string reached = fmt::format("return (box.info.vclock[{}] or 0) >= {}", id, lsn);
  wait_until("the replica has caught up", [&] { return replica(set).eval(reached) == "true"; });
}

void Deployment::fail_over(std::size_t set) {
  Server& old_master = master(set);
  const bool alive = old_master.running();
  if (alive) {
    old_master.eval("box.cfg{read_only = true}");
    await_replica(set);
  }
  masters_[set] = 1 - masters_[set];
  write_boot_scripts();
  if (alive) {
    old_master.reconfigure();
  }
  for (auto* servers : {&members_, &routers_}) {
    for (Server& server : *servers) {
      if (&server != &old_master && server.running()) {
        server.reconfigure();
      }
    }
  }
}

std::string Deployment::create_space(const SpaceSpec& spec) {
  std::string name = spec.name.empty() ? fmt::format("space{}", ++spaces_) : spec.name;
  on_masters(fmt::format(
      "local space = require('spaces').create{{name = {}, fields = {}, key = {}, engine = {}, "
      "sequence = {}, sharded = {}}}\n{}",
      lua_string(name), lua_string(spec.fields), lua_string(spec.key), lua_string(spec.engine),
      spec.sequence, layout_.kind != Kind::plain, spec.lua));
  for (std::size_t set = 0; layout_.replicas && set < replica_sets(); ++set) {
    if (replica(set).running()) {
      await_replica(set);
    }
  }
  return name;
}

Strings Deployment::collect(std::string_view function, std::string_view space) {
  std::string text;
  for (std::size_t set = 0; set < replica_sets(); ++set) {
    text += master(set).eval(call_on_space(function, space));
  }
  Strings all = lines_of(text);
  if (replica_sets() > 1) {
    std::sort(all.begin(), all.end(), [](const std::string& left, const std::string& right) {
      return ::strverscmp(left.c_str(), right.c_str()) < 0;
    });
  }
  return all;
}

Strings Deployment::rows(std::string_view space) { return collect("rows", space); }

Strings Deployment::packed_rows(std::string_view space) { return collect("packed_rows", space); }

long Deployment::count(std::string_view space) { return sum(call_on_space("count", space)); }

long Deployment::misplaced_rows(std::string_view space) {
  return sum(call_on_space("misplaced_rows", space));
}

long Deployment::bucket_references() { return sum("return require('spaces').bucket_references()"); }

}  // namespace ttbulk::test
