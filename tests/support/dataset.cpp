#include "support/dataset.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

namespace ttbulk::test {

Dataset::Dataset(const Recipe& recipe) {
  std::mt19937 random(recipe.seed);
  const auto one_in = [&](long every) {
    return every != 0 && random() % static_cast<unsigned long>(every) == 0;
  };
  std::vector<long> keys(static_cast<std::size_t>(recipe.rows));
  std::iota(keys.begin(), keys.end(), 1);
  std::shuffle(keys.begin(), keys.end(), random);

  std::map<long, long> line_of_key;
  for (std::size_t index = 0; index < keys.size(); ++index) {
    const long line = static_cast<long>(index) + 1;
    if (index > 0 && one_in(recipe.repeat_every)) {
      // Near enough to fall in the same batch, or in one that is in flight beside it.
      const std::size_t reach = one_in(2) ? 10 : 2000;
      keys[index] = keys[index - 1 - random() % std::min(index, reach)];
    }
    const bool bad = index > 0 && one_in(recipe.bad_every);
    const std::string record = fmt::format("{}{},the value that line {} of the file holds\n",
                                           bad ? "no" : "", keys[index], line);
    csv += record;
    if (bad || (!recipe.replace && line_of_key.contains(keys[index]))) {
      error_file += record;
      rejected_lines.push_back(line);
    } else {
      success_file += record;
      line_of_key[keys[index]] = line;
    }
  }
  for (const auto& [key, line] : line_of_key) {
    stored.push_back(fmt::format(R"([{},"the value that line {} of the file holds"])", key, line));
  }
  errors = static_cast<long>(rejected_lines.size());
  imported = recipe.rows - errors;
  exit = errors == 0 ? 0 : 3;
}

}  // namespace ttbulk::test
