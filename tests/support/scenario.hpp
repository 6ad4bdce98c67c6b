#pragma once

#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "support/deployment.hpp"
#include "support/ttbulk.hpp"

namespace ttbulk::test {

// The ways in which rows can reach a space.
enum class Route {
  box,          // A plain instance, with EVAL.
  box_no_eval,  // A plain instance, for a user who may only read and write the space.
  crud,         // Real crud over two storages, for a user with no EVAL.
  stand_in,     // The crud stand-in, for the same user.
  direct,       // Straight to the same two storages, or to two with the vshard stand-in.
};
std::ostream& operator<<(std::ostream& stream, Route route);

// Those of `wanted` that this machine can run. TTBULK_ROUTE may name the only one to keep.
[[nodiscard]] std::vector<Route> routes(const std::vector<Route>& wanted = {
                                            Route::box, Route::box_no_eval, Route::crud,
                                            Route::stand_in, Route::direct});
// The same for a case that no stand-in can serve.
[[nodiscard]] std::vector<Route> real_routes(const std::vector<Route>& wanted = {Route::crud,
                                                                                 Route::direct});
[[nodiscard]] std::vector<Route> sharded_routes();

// `layout`, with the kind of servers that the route needs.
[[nodiscard]] Layout layout_for(Route route, Layout layout = {});
[[nodiscard]] User user_for(Route route);
// Started on first use, and kept for all the cases of this executable.
[[nodiscard]] Deployment& shared_deployment(Route route);

// One test case's fresh space and working directory.
//
//   Scenario scenario(Route::box, {.fields = "id:unsigned v:decimal"});
//   const Result result = scenario.import("1,2.50\n", {"--on-error=skip"});
//   CHECK(scenario.rows() == Strings{"[1,2.50]"});
struct Scenario {
  explicit Scenario(Route way = Route::box, const SpaceSpec& spec = {});
  // For a case that harms its servers, and so brings its own.
  Scenario(Deployment& servers, Route way, const SpaceSpec& spec = {});

  // ttbulk import URI INPUT SPACE --json FLAGS
  [[nodiscard]] Command command(const Strings& flags = {}) const;
  // Runs command(). Throws if ttbulk took another route than this scenario's.
  Result run(const Strings& flags = {}, std::string_view standard_input = "") const;
  // Writes `bytes` to the input file, then run().
  Result import(std::string_view bytes, const Strings& flags = {}) const;

  [[nodiscard]] Strings rows() const { return deployment.rows(space); }
  [[nodiscard]] long count() const { return deployment.count(space); }
  // Lua on every master, with the space in `space`.
  void on_masters(std::string_view lua) const;
  // A key of progress.json, as compact JSON.
  [[nodiscard]] std::string progress(const std::string& key) const;
  // The "line position" of each entry of import.log.
  [[nodiscard]] std::vector<long> logged_lines() const;

  Deployment& deployment;
  Route route;
  std::string space;
  std::string uri;
  std::string input = "input.csv";
  TempDir dir;
};

}  // namespace ttbulk::test
