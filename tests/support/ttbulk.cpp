#include "support/ttbulk.hpp"

#include <nlohmann/json.hpp>
#include <ostream>
#include <stdexcept>
#include <utility>

namespace ttbulk::test {

Command ttbulk_command(const TempDir& directory, const Strings& arguments) {
  return {.arguments = Strings{TTBULK_BINARY} + arguments, .directory = directory.path()};
}

Result::Result(Outcome outcome) : Outcome(std::move(outcome)) {
  if (signal != 0 || !out.starts_with('{')) {
    return;
  }
  const auto json = nlohmann::json::parse(out);
  summary = {.read = json.at("read"),
             .ignored = json.at("ignored"),
             .parsed = json.at("parsed"),
             .parse_errors = json.at("parseErrors"),
             .imported = json.at("imported"),
             .errors = json.at("errors"),
             .skipped = json.at("skipped"),
             .pending = json.at("pending"),
             .route = json.value("route", ""),
             .error = json.value("error", "")};
  const long counted =
      summary.ignored + summary.imported + summary.errors + summary.skipped + summary.pending;
  if (summary.read != counted || summary.pending < 0 || json.at("exitCode") != exit_code) {
    throw std::runtime_error("the summary does not add up:\n" + out + err);
  }
}

std::ostream& operator<<(std::ostream& stream, const Result& result) {
  constexpr std::size_t shown = 4000;
  return stream << "exit code " << result.exit_code << ", signal " << result.signal
                << "\nstdout: " << result.out.substr(0, shown)
                << "\nstderr: " << result.err.substr(0, shown);
}

std::string json_at(std::string_view document, const std::string& pointer) {
  return nlohmann::json::parse(document).at(nlohmann::json::json_pointer(pointer)).dump();
}

}  // namespace ttbulk::test
