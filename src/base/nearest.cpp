#include "ttbulk/base/nearest.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>

#include "ttbulk/base/text.hpp"

namespace ttbulk::base {
namespace {

// Nobody types a longer name, and comparing takes quadratic time.
constexpr std::size_t kLongestName = 128;
constexpr std::size_t kMostEdits = 3;

// Without case and punctuation, which are the commonest slips of all.
std::string folded(std::string_view name) {
  std::string letters;
  for (const char byte : name.substr(0, kLongestName)) {
    if (!std::string_view("-_ ").contains(byte)) {
      letters += static_cast<char>(std::tolower(static_cast<unsigned char>(byte)));
    }
  }
  return letters;
}

// An edit adds, removes or changes a byte, or swaps two neighbours.
std::size_t edits_between(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::ranges::iota(row, 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= from.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min(
          {above[j] + 1, row[j - 1] + 1, above[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view name, const std::vector<std::string>& known) {
  const std::string typed = folded(name);
  const std::size_t allowed = std::min(typed.size() / 3, kMostEdits);
  const std::string* best = nullptr;
  std::size_t fewest = allowed + 2;
  for (const std::string& candidate : known) {
    const std::string letters = folded(candidate);
    std::size_t edits = edits_between(typed, letters);
    if (edits > allowed) {
      // A name that was cut short ranks below every slip.
      edits = allowed > 0 && letters.starts_with(typed) ? allowed + 1 : fewest;
    }
    if (edits < fewest && candidate != name && !letters.empty()) {
      best = &candidate;
      fewest = edits;
    }
  }
  return best == nullptr ? "" : "; did you mean " + base::quoted(*best) + "?";
}

}  // namespace ttbulk::base
