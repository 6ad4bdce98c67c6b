#include "ttbulk/ledger/progress.hpp"

#include "fuzz/harness.hpp"
#include "ttbulk/base/error.hpp"

namespace ttbulk::fuzz {
namespace {

bool is_in_order(const ledger::LineSet& set) {
  const auto overlap = [](ledger::LineRange a, ledger::LineRange b) { return a.last >= b.first; };
  return std::ranges::all_of(set, [](auto range) { return range.first <= range.last; }) &&
         std::ranges::adjacent_find(set, overlap) == set.end();
}

std::string to_json(const ledger::Progress& progress) {
  std::string json;
  ledger::write_json(progress, [&](std::string_view piece) { json += piece; });
  return json;
}

}  // namespace

void run(Case input) {
  ledger::Progress progress;
  try {
    progress = ledger::parse_progress(input.rest(), "progress.json");
  } catch (const base::Error&) {
    return;
  }
  require(is_in_order(progress.retry) && is_in_order(progress.in_doubt),
          "ranges ascend and do not overlap");

  const std::string json = to_json(progress);
  const ledger::Progress again = ledger::parse_progress(json, "progress.json");
  require(again.last_position == progress.last_position && again.retry == progress.retry &&
              again.spans == progress.spans && again.in_doubt == progress.in_doubt &&
              again.settled == progress.settled,
          "saving changes no line's fate", json);
  require(to_json(again) == json, "what was saved reads back", json);
}

}  // namespace ttbulk::fuzz
