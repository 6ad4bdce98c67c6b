// How the step of --atomic --truncate tells old rows from new ones.
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "expect.hpp"
#include "support/modes.hpp"

namespace ttbulk::test {
namespace {

const Strings refresh{"--atomic", "--truncate"};

TEST_CASE("the step leaves exactly the new rows, whatever the two editions share") {
  const Route route = GENERATE(from_range(routes({Route::box, Route::direct})));
  const std::string index = GENERATE(as<std::string>(), "tree", "hash");
  const Scenario scenario(route,
                          {.lua = fmt::format("space.index[0]:alter({{type = '{}'}})", index)});
  const Scenario fresh(route);
  std::mt19937 random(1);
  for (int edition = 0; edition < 3; ++edition) {
    std::string csv;
    for (int key = 1; key <= 300; ++key) {
      csv += random() % 4 == 0 ? "" : fmt::format("{},{}\n", key, random() % 2 * (key % 20));
    }
    CHECK(scenario.import(csv, refresh).exit_code == 0);
    CHECK(fresh.import(csv, {"--truncate"}).exit_code == 0);
    Strings stored = scenario.rows();
    Strings wanted = fresh.rows();
    std::ranges::sort(stored);
    std::ranges::sort(wanted);
    expect_equal(stored, wanted);
  }
}

TEST_CASE("the step does not write a row that is the same") {
  const Scenario scenario;
  scenario.import("1,same\n2,old\n3,gone\n4,same\n");
  scenario.on_masters("rawset(_G, 'held', {space:get(1), space:get(2), space:get(4)})");
  expect(scenario.import("0,new\n1,same\n2,new\n4,same\n", refresh), {.imported = 4});
  CHECK(scenario.rows() ==
        Strings{R"([0,"new"])", R"([1,"same"])", R"([2,"new"])", R"([4,"same"])"});
  // Tuples are equal in Lua only if they are one object.
  CHECK(scenario.deployment.master().eval(
            fmt::format("local s = box.space.{} return ('%s %s %s'):format(held[1] == s:get(1), "
                        "held[2] == s:get(2), held[3] == s:get(4))",
                        scenario.space)) == "true false true");
}

}  // namespace
}  // namespace ttbulk::test
