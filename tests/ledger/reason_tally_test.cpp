#include "ttbulk/ledger/reason_tally.hpp"

#include "catch.hpp"

namespace ttbulk::ledger {
namespace {

TEST_CASE("reasons that differ only in their values are counted together") {
  ReasonTally tally;
  for (const char* value : {R"("ask us")", R"("27"")", R"("aaa..." (900 bytes))"}) {
    tally.add(std::string(R"(field "price" (decimal) cannot take )") + value + ": not 1 or 0");
  }
  tally.add(R"(Duplicate key exists in unique index "pk" with old tuple - [1, "a]"])");
  tally.add(R"(Duplicate key exists in unique index "pk" with old tuple - [22, "b"])");
  tally.add("field 2 (int32) has 17 parts");
  const std::vector<ReasonCount> reasons = tally.commonest();
  REQUIRE(reasons.size() == 3);
  CHECK(reasons[0].reason == R"(field "price" (decimal) cannot take ...: not 1 or 0)");
  CHECK(reasons[0].rows == 3);
  CHECK(reasons[1].reason == R"(Duplicate key exists in unique index "pk" with old tuple - ...)");
  CHECK(reasons[1].rows == 2);
  CHECK(reasons[2].reason == "field 2 (int32) has 17 parts");

  ReasonTally total;
  total.add("field 2 (int32) has 5 parts");
  total.merge(tally);
  total.merge(tally);
  CHECK(total.commonest().at(0).rows == 6);
  CHECK(total.commonest().at(2).rows == 3);
  CHECK(total.commonest().at(2).reason == "field 2 (int32) has ... parts");
}

TEST_CASE("a common reason is found among countless rare ones, however late it starts") {
  ReasonTally tally;
  for (int row = 0; row < 20'000; ++row) {
    tally.add(row % 10 == 0                   ? "early"
              : row >= 15'000 && row % 5 == 1 ? "late"
                                              : "rare" + std::to_string(row));
  }
  const std::vector<ReasonCount> reasons = tally.commonest();
  REQUIRE(reasons.size() == 5);
  CHECK((reasons[0].reason == "early" && reasons[0].rows == 2000 && reasons[0].exact));
  CHECK((reasons[1].reason == "late" && !reasons[1].exact));
  CHECK((reasons[1].rows > 900 && reasons[1].rows <= 1000));
}

}  // namespace
}  // namespace ttbulk::ledger
