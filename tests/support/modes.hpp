#pragma once

#include <string>
#include <string_view>

#include "support/scenario.hpp"

// For the tests of --create, --truncate and --atomic.
namespace ttbulk::test {

// Rows `first` to `last` that all hold one value, for the default test space.
struct Edition {
  Edition(long first, long last, std::string_view value);

  std::string csv = "id,v\n";
  Strings stored;
  long rows;
};

// The routes on which a user can make spaces.
[[nodiscard]] std::vector<Route> eval_routes();

// The staging spaces of `space`, counted on all masters.
[[nodiscard]] long staging_spaces(Deployment& servers, std::string_view space);

// Sends the first `count` buckets of one replica set to another.
void move_buckets(Deployment& servers, std::size_t from, std::size_t to, int count);
// Waits until no storage has rows of buckets that have left it.
void await_garbage_collection(Deployment& servers, std::string_view space);

}  // namespace ttbulk::test
