#include "ttbulk/base/nearest.hpp"

#include "catch.hpp"

namespace ttbulk::base {
namespace {

TEST_CASE("a slip gets the nearest name, and a stranger gets none") {
  const std::vector<std::string> known = {"id", "price", "prices", "in_stock", "description", ""};
  for (const char* slip : {"pirce", "prce", "Price", "prize", "pricce"}) {
    CHECK(suggestion(slip, known) == "; did you mean \"price\"?");
  }
  CHECK(suggestion("In Stock", known) == "; did you mean \"in_stock\"?");
  CHECK(suggestion("desc", known) == "; did you mean \"description\"?");
  CHECK(suggestion("ID", known) == "; did you mean \"id\"?");
  for (const char* stranger : {"colour", "x", "ip", "", "--"}) {
    CHECK(suggestion(stranger, known).empty());
  }
}

}  // namespace
}  // namespace ttbulk::base
