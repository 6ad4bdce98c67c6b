#include "ttbulk/ledger/reason_tally.hpp"

#include <algorithm>
#include <tuple>

namespace ttbulk::ledger {
namespace {

constexpr std::size_t kKept = 512;
constexpr std::size_t kShown = 5;
constexpr std::size_t kLongestKind = 400;
constexpr std::size_t kLongestValue = 64;
constexpr char kMark = '\0';
constexpr std::string_view kVarious = "...";
constexpr std::string_view kDigits = "0123456789";
constexpr auto kNone = std::string_view::npos;

// After these words come names, which tell reasons apart, and not values.
bool awaits_name(std::string_view before) {
  const std::initializer_list<std::string_view> nouns = {"field ", "column ", "index ", "space "};
  return std::ranges::any_of(nouns, [&](std::string_view noun) { return before.ends_with(noun); });
}

// The length of the quoted text that starts `text`, with the size that follows a cut one. Quotes
// inside are not escaped, so it ends at one that punctuation or a space follows.
std::size_t quoted_length(std::string_view text) {
  std::size_t end = 0;
  do {
    end = text.find('"', end + 1);
  } while (end != kNone && end + 1 < text.size() &&
           !std::string_view(" :;,.)]").contains(text[end + 1]));
  if (end == kNone) {
    return text.size();
  }
  const std::size_t size_end = text.find(" bytes)", end);
  const bool cut = text.substr(0, end).ends_with("...") && size_end != kNone;
  return cut ? text.find(')', size_end) + 1 : end + 1;
}

void strip_values(std::string_view reason, std::string& kind,
                  std::vector<std::string_view>& values) {
  kind.clear();
  values.clear();
  while (!reason.empty() && kind.size() < kLongestKind) {
    // A tuple or a key in a server's message runs to its last bracket.
    const std::size_t length = reason.front() == '"'   ? quoted_length(reason)
                               : reason.front() == '[' ? std::min(reason.rfind(']'), kNone - 1) + 1
                                                       : reason.find_first_not_of(kDigits);
    const bool starts_word = kind.empty() || kind.back() == ' ' || kind.back() == '(';
    const std::string_view piece = reason.substr(0, std::max<std::size_t>(length, 1));
    if (length != 0 && starts_word && !awaits_name(kind)) {
      kind += kMark;
      values.push_back(piece.size() <= kLongestValue ? piece : kVarious);
    } else {
      std::ranges::remove_copy(piece.substr(0, kLongestKind), std::back_inserter(kind), kMark);
    }
    reason.remove_prefix(piece.size());
  }
}

}  // namespace

template <typename Values>
ReasonTally::Count& ReasonTally::count_for(const std::string& kind, const Values& values) {
  const auto [entry, is_new] = counts_.try_emplace(kind);
  Count& count = entry->second;
  if (is_new) {
    count = {.missed = most_forgotten_, .values = {values.begin(), values.end()}};
  }
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (count.values[index] != values[index]) {
      count.values[index] = kVarious;
    }
  }
  return count;
}

void ReasonTally::add(std::string_view reason) {
  strip_values(reason, kind_, values_);
  ++count_for(kind_, values_).rows;
  if (counts_.size() > kKept) {
    forget_rarer_half();
  }
}

void ReasonTally::merge(const ReasonTally& other) {
  for (auto& [kind, count] : counts_) {
    count.missed += other.counts_.contains(kind) ? 0 : other.most_forgotten_;
  }
  for (const auto& [kind, theirs] : other.counts_) {
    Count& count = count_for(kind, theirs.values);
    count.rows += theirs.rows;
    count.missed += theirs.missed;
  }
  most_forgotten_ += other.most_forgotten_;
  if (counts_.size() > kKept) {
    forget_rarer_half();
  }
}

// A reason that more than 2 in kKept rows have is never forgotten.
void ReasonTally::forget_rarer_half() {
  std::vector<std::uint64_t> bounds;
  bounds.reserve(counts_.size());
  for (const auto& [kind, count] : counts_) {
    bounds.push_back(count.rows + count.missed);
  }
  const auto middle = bounds.begin() + kKept / 2;
  std::ranges::nth_element(bounds, middle);
  most_forgotten_ = *middle;
  std::erase_if(counts_, [&](const auto& entry) {
    return entry.second.rows + entry.second.missed <= most_forgotten_;
  });
}

std::vector<ReasonCount> ReasonTally::commonest() const {
  std::vector<ReasonCount> reasons;
  reasons.reserve(counts_.size());
  for (const auto& [kind, count] : counts_) {
    std::string reason;
    auto value = count.values.begin();
    for (const char byte : kind) {
      reason += byte == kMark ? *value++ : std::string(1, byte);
    }
    reasons.push_back({reason, count.rows, count.missed == 0});
  }
  std::ranges::sort(reasons, [](const ReasonCount& left, const ReasonCount& right) {
    return std::tie(right.rows, left.reason) < std::tie(left.rows, right.reason);
  });
  reasons.resize(std::min(reasons.size(), kShown));
  return reasons;
}

}  // namespace ttbulk::ledger
