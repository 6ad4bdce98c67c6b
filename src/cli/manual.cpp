#include "cli/manual.hpp"

#include <algorithm>
#include <map>

namespace ttbulk::cli {
namespace {

struct Introduction {
  // The first also stands in `ttbulk --help`.
  std::vector<Example> examples;
  std::vector<std::string> common_flags;
};

const std::map<std::string, Introduction>& introductions() {
  static const std::map<std::string, Introduction> all{
      {"import",
       {{{"Add the file's rows to an existing space", "localhost:3301 products.csv products"},
         {"Make the space from the file", "localhost:3301 products.csv goods --create"},
         {"Set bad rows aside, and resume where an earlier run stopped",
          "localhost:3301 products.csv products --on-error=skip --progress"},
         {"Add the new rows, and update those that the space has",
          "localhost:3301 products.csv products --on-exist=replace"},
         {"Replace the space's rows, all or nothing",
          "localhost:3301 products.csv products --atomic --truncate"}},
        {"--create", "--truncate", "--atomic", "--on-error", "--on-exist", "--progress",
         "--dry-run", "--header", "--delimiter", "--encoding", "--username", "--password-file",
         "--quiet", "--json"}}},
      {"verify",
       {{{"Check that the space holds every row of the file",
          "localhost:3301 products.csv products"},
         {"Check that it holds nothing else", "localhost:3301 products.csv products --exact"}},
        {"--exact", "--exclude-fields", "--username", "--password-file", "--quiet", "--json"}}},
      {"checksum",
       {{{"Sum a space", "localhost:3301 products"},
         {"Sum what a file would leave in it", "localhost:3301 products --file products.csv"}},
        {"--spaces", "--file", "--exclude-fields", "--username", "--password-file"}}},
      {"export",
       {{{"Write a space to a CSV file", "localhost:3301 products out.csv --header"},
         {"Write compressed JSON lines", "localhost:3301 products out.jsonl.zst"},
         {"Look at two fields of ten rows",
          "localhost:3301 products - --fields id,name --limit 10"}},
        {"--format", "--header", "--fields", "--limit", "--username", "--password-file"}}},
      {"schema",
       {{{"Print the Lua that makes a space for a file", "products.csv"}},
        {"--key", "--engine", "--fields"}}},
      {"preview",
       {{{"See how a file is read", "products.csv"},
         {"See which column feeds which field", "localhost:3301 products.csv products"}},
        {"--header", "--delimiter", "--encoding", "--match"}}},
  };
  return all;
}

}  // namespace

void arrange(CommandPage& page) {
  const Introduction& introduction = introductions().at(page.name);
  page.examples = introduction.examples;
  std::vector<std::string> common = introduction.common_flags;
  common.insert(common.end(), {"--config", "--help"});

  std::vector<FlagEntry> rest = std::exchange(page.flags, {});
  for (const std::string& name : common) {
    const auto flag = std::ranges::find_if(
        rest, [&](const FlagEntry& entry) { return std::ranges::contains(entry.names, name); });
    if (flag != rest.end()) {
      page.flags.push_back(*flag);
      page.flags.back().group = "Common flags";
      rest.erase(flag);
    }
  }
  while (!rest.empty()) {
    const std::string group = rest.front().group;
    const auto in_group = [&](const FlagEntry& entry) { return entry.group == group; };
    std::ranges::copy_if(rest, std::back_inserter(page.flags), in_group);
    std::erase_if(rest, in_group);
  }
}

}  // namespace ttbulk::cli
