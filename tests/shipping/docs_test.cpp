// The manual's commands work, and its flags are those of the program.
//
// Each page gets a Playground. Its `sh` blocks are run in order, and each command must exit with 0,
// or with N if its line ends in `# exits N`. In a `console` block the lines after `$ ` are run, and
// each other line must be in what they print, where `...` stands for anything. A comment on the
// line before a block changes that:
//
//   <!-- not run: WHY -->   needed for a block that names a URL or another server
//   <!-- file: NAME -->     saves the block as that file
//   <!-- server -->         runs its Lua on the server
//
// `<!-- run: COMMAND -->` is a step that readers need not see.
#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "shipping/harness.hpp"

namespace ttbulk::test {
namespace {

// A URL, another port, or a client that has a default server of its own.
constexpr const char* kOtherServer =
    R"((://|[\w\]]:(?!3301\b)\d{4,5}\b|(\n|[|&;(] *)(psql|pg_\w+|mongo\w*|mysql\w*|tt|sudo) ))";

struct Block {
  std::size_t line = 0;
  std::string language;
  std::string comment;
  std::string text;
};

Strings pages() {
  std::set<std::string> names{"README.md"};
  for (const auto& entry : std::filesystem::directory_iterator(kSource + "docs")) {
    if (entry.path().extension() == ".md") {
      names.insert("docs/" + entry.path().filename().string());
    }
  }
  return {names.begin(), names.end()};
}

std::vector<Block> blocks_of(const std::string& page) {
  const Strings lines = lines_of(read_file(kSource + page));
  std::vector<Block> blocks;
  std::string comment;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (lines[at].starts_with("```")) {
      blocks.push_back({at + 1, lines[at].substr(3), comment, ""});
      while (!lines.at(++at).starts_with("```")) {
        blocks.back().text += lines[at] + "\n";
      }
    }
    const Strings found = matches(lines[at], "^<!-- (.*) -->$");
    comment = found.empty() ? "" : found.front();
    if (comment.starts_with("run: ")) {
      blocks.push_back({at + 1, "sh", "", comment.substr(5)});
    }
  }
  return blocks;
}

// Whether `text` has the pieces of `line` between its `...`, in order.
bool shows(const std::string& text, const std::string& line) {
  std::size_t at = 0;
  for (const std::string& piece : lines_of(replaced(line, "...", "\n"))) {
    if (at = text.find(piece, at); at == std::string::npos) {
      return false;
    }
  }
  return true;
}

void run_block(const Playground& playground, const Block& block) {
  std::string script = "set -e -o pipefail\n";
  Strings shown;
  for (std::string line : lines_of(replaced(block.text, "\\\n", " "))) {
    if (block.language == "console" && !line.starts_with("$ ")) {
      shown.push_back(playground.aimed(line));
      continue;
    }
    line.erase(0, block.language == "console" ? 2 : 0);
    const Strings code = matches(line, "# exits (\\d+)$");
    script += code.empty() ? line + "\n"
                           : "code=0; { " + line + "\n} || code=$?; test $code = " + code[0] + "\n";
  }
  if (!matches(script, kOtherServer).empty()) {
    FAIL_CHECK("the block names another server, so it needs <!-- not run: WHY -->");
    return;
  }
  const Outcome outcome = playground.shell("exec 2>&1\n" + script);
  INFO(outcome.out);
  CHECK(outcome.exit_code == 0);
  for (const std::string& line : shown) {
    INFO("expected: " << line);
    CHECK(shows(outcome.out, line));
  }
}

TEST_CASE("the manual's commands work") {
  const std::string page = GENERATE(from_range(pages()));
  std::optional<Playground> playground;
  for (const Block& block : blocks_of(page)) {
    INFO(page << ":" << block.line << "\n" << block.text);
    const auto here = [&]() -> Playground& {
      return playground ? *playground : playground.emplace();
    };
    if (block.comment.starts_with("file: ")) {
      here().dir.write(block.comment.substr(6), here().aimed(block.text));
    } else if (block.comment == "server") {
      here().eval(block.text);
    } else if (!block.comment.starts_with("not run: ") &&
               (block.language == "sh" || block.language == "console")) {
      run_block(here(), block);
    }
  }
}

// Each command in a code block or span, and each span that starts with a flag.
Strings code_of(const std::string& page) {
  const std::string text = replaced(read_file(kSource + page), "\\\n", " ");
  Strings pieces;
  bool fenced = false;
  for (const std::string& line : lines_of(text)) {
    fenced = fenced != line.starts_with("```");
    for (const std::string& code :
         fenced || line.starts_with("    ") ? Strings{line} : matches(line, "`([^`]+)`")) {
      pieces = pieces + matches(code, R"(((^--[a-z]|\bttbulk )[^|;&)]*))");
    }
  }
  return pieces;
}

TEST_CASE("the manual names every flag, and no other") {
  const Strings commands = command_names();
  std::map<std::string, Strings> flags{{"", {"--version", "--description"}}};
  for (const std::string& command : commands) {
    flags[command] = flags_of(command);
    flags[""] = flags[""] + flags[command];
  }
  std::set<std::string> named;
  for (const std::string& page : pages()) {
    // These describe the flags of the benchmark and the tests too.
    const bool has_other_programs = page == "docs/performance.md" || page == "docs/testing.md";
    for (const std::string& code : code_of(page)) {
      const Strings word = matches(code, "^ttbulk (?:crud )?([a-z]+)");
      const std::string command = !word.empty() && flags.contains(word[0]) ? word[0] : "";
      for (const std::string& flag : matches(code, "(?:^|[ \\[])(--[a-z][-a-z0-9]*)")) {
        INFO(page << " has " << flag << " in: " << code);
        CHECK((std::ranges::contains(flags[command], flag) ||
               (has_other_programs && command.empty())));
        named.insert(flag);
      }
    }
  }
  for (const std::string& flag : std::set(flags[""].begin(), flags[""].end())) {
    INFO("no page names " << flag);
    CHECK(named.contains(flag));
  }
}

}  // namespace
}  // namespace ttbulk::test
