#include "ttbulk/base/wrap.hpp"

#include "catch.hpp"

namespace ttbulk::base {
namespace {

TEST_CASE("text is broken only at spaces, and only for a terminal") {
  CHECK(wrapped("один два  три a-word-too-long z", 2, 11) ==
        "один два\n   три\n  a-word-too-long\n  z");
  CHECK(wrapped("  one two three", 2, 0) == "  one two three");
}

}  // namespace
}  // namespace ttbulk::base
