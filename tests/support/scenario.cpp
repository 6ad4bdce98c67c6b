#include "support/scenario.hpp"

#include <array>
#include <map>
#include <ostream>
#include <stdexcept>

namespace ttbulk::test {
namespace {

struct Way {
  std::string_view name;
  std::string_view reported_route;
  Kind kind;
  User user;
};

const Way& way_of(Route route) {
  static constexpr std::array<Way, 5> ways{{{"box", "box", Kind::plain, User::loader},
                                            {"box_no_eval", "box", Kind::plain, User::clerk},
                                            {"crud", "crud", Kind::cluster, User::clerk},
                                            {"stand_in", "crud", Kind::stand_in, User::clerk},
                                            {"direct", "direct", Kind::cluster, User::loader}}};
  return ways.at(static_cast<std::size_t>(route));
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, Route route) { return stream << way_of(route).name; }

std::vector<Route> routes(const std::vector<Route>& wanted) {
  const std::string only = environment("TTBULK_ROUTE");
  std::vector<Route> kept;
  for (const Route route : wanted) {
    if ((only.empty() || only == way_of(route).name) &&
        (route != Route::crud || have_real_crud())) {
      kept.push_back(route);
    }
  }
  return kept;
}

std::vector<Route> real_routes(const std::vector<Route>& wanted) {
  return have_real_crud() ? routes(wanted) : std::vector<Route>();
}

std::vector<Route> sharded_routes() {
  return routes({Route::crud, Route::stand_in, Route::direct});
}

Layout layout_for(Route route, Layout layout) {
  layout.kind = way_of(route).kind;
  return layout;
}

User user_for(Route route) { return way_of(route).user; }

Deployment& shared_deployment(Route route) {
  static std::map<Kind, Deployment> started;
  return started.try_emplace(way_of(route).kind, layout_for(route)).first->second;
}

Scenario::Scenario(Route way, const SpaceSpec& spec)
    : Scenario(shared_deployment(way), way, spec) {}

Scenario::Scenario(Deployment& servers, Route way, const SpaceSpec& spec)
    : deployment(servers),
      route(way),
      space(servers.create_space(spec)),
      uri(servers.uri(way_of(way).user)) {}

Command Scenario::command(const Strings& flags) const {
  return ttbulk_command(dir, Strings{"import", uri, input, space, "--json"} + flags);
}

Result Scenario::run(const Strings& flags, std::string_view standard_input) const {
  Result result(test::run(command(flags), standard_input));
  if (result.summary.imported > 0 && result.summary.route != way_of(route).reported_route) {
    throw std::runtime_error("ttbulk took an unexpected route:\n" + result.out + result.err);
  }
  return result;
}

Result Scenario::import(std::string_view bytes, const Strings& flags) const {
  dir.write(input, bytes);
  return run(flags);
}

void Scenario::on_masters(std::string_view lua) const {
  deployment.on_masters("local space = box.space[" + lua_string(space) + "]\n" + std::string(lua));
}

std::string Scenario::progress(const std::string& key) const {
  return json_at(dir.read("progress.json"), "/" + key);
}

std::vector<long> Scenario::logged_lines() const {
  constexpr std::string_view label = "line position: ";
  std::vector<long> positions;
  for (const std::string& line : lines_of(dir.has("import.log") ? dir.read("import.log") : "")) {
    if (line.starts_with(label)) {
      positions.push_back(std::stol(line.substr(label.size())));
    }
  }
  return positions;
}

}  // namespace ttbulk::test
