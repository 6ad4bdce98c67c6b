#include "cli/verification_report.hpp"

#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/print.hpp"
#include "ttbulk/base/text.hpp"

namespace ttbulk::cli {
namespace {

std::vector<std::pair<std::string_view, std::uint64_t>> counts_of(const job::Verification& result) {
  return {{"equal", result.equal},         {"missing", result.missing},
          {"different", result.different}, {"rejected", result.rejected},
          {"repeated", result.repeated},   {"extra", result.extra}};
}

std::vector<std::string> findings_of(const job::Verification& result, bool exact) {
  std::vector<std::string> lines = result.findings;
  lines.insert(lines.end(), result.extras.begin(),
               exact ? result.extras.end() : result.extras.begin());
  return lines;
}

}  // namespace

std::string verification_text(const job::Verification& result, bool exact) {
  const std::vector<std::string> findings = findings_of(result, exact);
  std::string text;
  for (const std::string& finding : findings) {
    text += base::printable(finding) + "\n";
  }
  if (const std::uint64_t more = result.faults() + (exact ? result.extra : 0) - findings.size()) {
    text += fmt::format("{} more; ttbulk verify --max-listed lists them\n", more);
  }
  text += text.empty() ? "VERIFY SUMMARY\n\n" : "\nVERIFY SUMMARY\n\n";
  for (const auto& [label, count] : counts_of(result)) {
    text += fmt::format("{:<22} {}\n", std::string(label) + ":", count);
  }
  return text;
}

Json verification_json(const job::Verification& result, bool exact) {
  Json json;
  for (const auto& [label, count] : counts_of(result)) {
    json[std::string(label)] = count;
  }
  json["findings"] = Json::array();
  for (const std::string& finding : findings_of(result, exact)) {
    json["findings"].push_back(base::printable(finding));
  }
  return json;
}

int report(const job::Verification& result, VerifyStyle style, const TableList& tables) {
  const bool equal = result.faults() == 0 && (!style.exact || result.extra == 0);
  if (style.json) {
    print(json_line(tables.added_to(verification_json(result, style.exact))));
  } else if (!style.quiet || !equal) {
    const std::string list = tables.text({"equal", "missing", "different", "rejected", "extra"});
    print(list + (list.empty() ? "" : "\n") + verification_text(result, style.exact));
  }
  return equal ? kDone : kRowsRejected;
}

}  // namespace ttbulk::cli
