#include "ttbulk/batch/settler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <ranges>
#include <unordered_set>

#include "ttbulk/base/hash.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/target/tuple.hpp"

namespace ttbulk::batch {
namespace {

using base::Rewrites;
using base::Row;
using target::Finding;
using State = Row::State;

constexpr std::size_t kMostClaims = 500'000;
constexpr std::size_t kRangesListed = 50;
constexpr std::string_view kRewritten = "a trigger may rewrite rows, so they cannot be recognised";

std::string list_lines(target::Rows rows, std::span<const std::string> inputs) {
  std::string text;
  std::size_t first = 0;
  for (std::size_t ranges = 0; first < rows.size() && ranges < kRangesListed; ++ranges) {
    std::size_t last = first;
    while (last + 1 < rows.size() &&
           rows[last + 1]->position == rows[last]->position + rows[last]->extra_lines + 1) {
      ++last;
    }
    text += (first == 0 ? "" : ", ") + base::position_text(rows[first]->position, inputs);
    text += last == first ? "" : fmt::format("-{}", base::line_of(rows[last]->position));
    first = last + 1;
  }
  return first == rows.size() ? text
                              : fmt::format("{} and more up to {}", text,
                                            base::position_text(rows.back()->position, inputs));
}

}  // namespace

Settler::Settler(target::Target& target, const Options& options, bool replace,
                 std::vector<std::string> inputs)
    : target_(target), options_(options), replace_(replace), inputs_(std::move(inputs)) {}

void Settler::settle(target::Rows rows, Rewrites rewrites, bool patient) {
  std::vector<Row*> keyed;
  std::ranges::copy_if(rows, std::back_inserter(keyed), [](const Row* row) {
    return row->state == State::in_doubt && row->key != 0;
  });
  base::detail(fmt::format("looking up {} in doubt", base::counted(keyed.size(), "row")));
  const std::vector<Finding> findings = target_.look_up(keyed);
  if (replace_) {
    for (std::size_t index = 0; index < keyed.size(); ++index) {
      keyed[index]->state = findings[index] == Finding::same_row ? State::stored : State::in_doubt;
    }
    credit_overwritten(rows);
  }
  if (claims_.size() > kMostClaims) {
    claims_.clear();
  }

  std::vector<Row*> stuck;
  std::string_view obstacle;
  std::size_t next = 0;
  for (Row* row : rows) {
    const bool looked_up = next < keyed.size() && keyed[next] == row;
    next += looked_up ? 1 : 0;
    if (row->state != State::in_doubt) {
      continue;
    }
    const std::string_view why = looked_up
                                     ? conclude(*row, findings[next - 1], rewrites, patient)
                                     : "the server picks their keys, so they cannot be looked up";
    if (!why.empty()) {
      stuck.push_back(row);
      obstacle = why;
    }
  }
  if (!stuck.empty()) {
    follow_policy(stuck, obstacle);
  }
}

std::string_view Settler::conclude(Row& row, Finding finding, Rewrites rewrites, bool patient) {
  State state = State::ready;
  row.suspect = false;
  switch (finding) {
    case Finding::same_row:
      state = claim(row) ? State::stored : State::ready;
      break;
    case Finding::nothing:
      if (rewrites == Rewrites::keys) {
        return kRewritten;
      }
      state = patient ? State::in_doubt : State::ready;
      row.suspect = !replace_ && !row.rechecked && claim(row);
      break;
    case Finding::other_row:
      if (row.contested) {
        return "a later line with an equal key may have replaced them";
      }
      if (row.reserved_key) {
        return "other rows are stored under the keys that were reserved for them";
      }
      if (!replace_ && rewrites != Rewrites::nothing &&
          options_.on_duplicate != OnDuplicate::skip) {
        return kRewritten;
      }
      state = patient && replace_ ? State::in_doubt : State::ready;
      break;
    case Finding::hidden:
      if (row.contested || (!replace_ && options_.on_duplicate != OnDuplicate::skip)) {
        return "this user cannot look them up";
      }
      state = patient && replace_ ? State::in_doubt : State::ready;
      break;
    case Finding::unclear:
      state = State::in_doubt;
      break;
  }
  row.state = state;
  return {};
}

void Settler::credit_overwritten(target::Rows rows) const {
  std::unordered_set<std::string> found;
  for (Row* row : rows | std::views::reverse) {
    std::string key = target::primary_key(target_.description().space, row->tuple);
    if (row->state == State::stored) {
      found.insert(std::move(key));
    } else if (!row->settled() && row->key != 0 && found.contains(key)) {
      row->state = State::stored;
    }
  }
}

bool Settler::claim(const Row& row) {
  return claims_.emplace(base::hash(row.tuple), row.position).first->second == row.position;
}

void Settler::follow_policy(target::Rows rows, std::string_view obstacle) const {
  const std::string lines =
      fmt::format("{} in doubt ({} {})", base::counted(rows.size(), "row"),
                  rows.size() == 1 ? "line" : "lines", list_lines(rows, inputs_));
  if (options_.in_doubt == InDoubt::stop) {
    throw Unsettled(
        fmt::format("{}: they may or may not be stored, and {}. Resume with --in-doubt=resend "
                    "to send them again, or --in-doubt=skip to leave them out",
                    lines, obstacle));
  }
  const bool resend = options_.in_doubt == InDoubt::resend;
  base::notice(fmt::format("{} {}", resend ? "resending" : "skipping", lines));
  for (Row* row : rows) {
    row->state = resend ? State::ready : State::skipped;
  }
}

}  // namespace ttbulk::batch
