// --help, the man page, the completions, and what a slip of the finger is told.
#include <algorithm>

#include "shipping/harness.hpp"

namespace ttbulk::test {
namespace {

TEST_CASE("help starts with examples that work, then the common flags, in 80 columns") {
  const Playground playground;
  std::string all = output_of({TTBULK_BINARY, "--help"});
  const Strings commands = command_names();
  REQUIRE(commands.size() >= 4);
  for (const std::string& command : commands) {
    const std::string help = output_of({TTBULK_BINARY, command, "--help"});
    CHECK(output_of({TTBULK_BINARY, "help", command}) == help);
    const Strings headings = matches(help, "\n([A-Z][a-z ]+):\n");
    REQUIRE(headings.size() > 3);
    CHECK(Strings(headings.begin(), headings.begin() + 3) ==
          Strings{"Examples", "Usage", "Common flags"});
    for (const std::string& example : matches(help, "  # .*\n  (.*)")) {
      if (command == "import") {
        playground.eval("box.space.products:truncate()");
      }
      const Outcome outcome = playground.shell("rm -f progress.json; " + example);
      INFO(example << "\n" << outcome.err);
      CHECK(outcome.exit_code == 0);
    }
    all += help;
  }
  for (const std::string& line : lines_of(all)) {
    INFO(line);
    CHECK(line.size() < 80);
  }
  CHECK_THAT(output_of({TTBULK_BINARY, "--version"}),
             Catch::Matches("ttbulk \\d+\\.\\d+\\.\\d+\n"));
}

TEST_CASE("a mistyped word suggests the nearest one") {
  const Playground playground;
  const auto check = [&](const std::string& words, int exit, const std::string& meant) {
    INFO(words);
    const Result result(playground.shell("ttbulk " + words));
    expect(result, {.exit = exit, .says = {"did you mean \"" + meant + "\"?"}});
    CHECK_THAT(result.err, !Catch::Contains("s3cret"));
  };
  const std::string import = "import 3301 products.csv products ";
  check("imoprt 3301 products.csv products", 2, "import");
  check(import + "--batchsize 5", 2, "--batch-size");
  check(import + "--pasword=s3cret", 2, "--password");
  check(import + "-truncate", 2, "--truncate");
  check(import + "--resume", 2, "--progress");
  check(import + "--upsert", 2, "--on-exist=replace");
  check(import + "--sep=s3cret", 2, "--delimiter");
  check(import + "--on-error=skp", 2, "skip");
  check(import + "--format jsnol", 2, "jsonl");
  check(import + "--set pirce=1", 2, "price");
  check("import 3301 products.csv prodcuts", 1, "products");
  check("export 3301 product -", 1, "products");
  check("export 3301 products - --fields id,nmae", 2, "name");
  check("verify 3301 products.csv products --exclude-fields instock", 2, "in_stock");
  const Result forgotten(playground.shell("ttbulk demo:s3cret@3301 products.csv products"));
  expect(forgotten, {.exit = 2, .says = {"expected a command"}});
  CHECK_THAT(forgotten.err, !Catch::Contains("s3cret"));
  CHECK(playground.eval("return box.space.products:len()") == "0");
}

TEST_CASE("a flag without its value says what it takes") {
  expect(Scenario().import("1,a\n", {"--on-exist"}),
         {.exit = 2, .says = {"--on-exist needs a value: stop|skip|replace"}});
}

TEST_CASE("a file in the place of the space is refused") {
  const Playground playground;
  playground.dir.write("week1.csv", "id,name\n1,a\n");
  playground.dir.write("week2.csv", "id,name\n2,b\n");
  for (const std::string words : {"week*.csv --create", "products week2.csv"}) {
    expect(Result(playground.shell("ttbulk import 3301 " + words)),
           {.exit = 2, .says = {"\"week2.csv\" is a file"}});
  }
  CHECK(playground.eval("return box.space['week2.csv'] == nil") == "true");
  expect(Result(playground.shell("ttbulk import 3301 week2.csv:week2.csv --create --json")),
         {.imported = 1});
}

TEST_CASE("a URL in the place of the space is refused, and not shown") {
  const Playground playground;
  for (const std::string words :
       {"import 3301 products.csv URL", "export 3301 URL out.csv", "checksum 3301 products URL"}) {
    INFO(words);
    const Result result(
        playground.shell("ttbulk " + replaced(words, "URL", "postgresql://ann:s3cret@3301/db")));
    expect(result, {.exit = 2, .says = {"name of a space"}});
    CHECK_THAT(result.err, !Catch::Contains("s3cret"));
  }
}

TEST_CASE("an empty value after = does not take the next word") {
  const Scenario scenario;
  expect(scenario.import("1,a\nx,b\n", {"--null=", "--on-error=skip"}),
         {.exit = 3, .imported = 1, .errors = 1});
}

TEST_CASE("the man page has every flag, and groff finds no fault in it") {
  if (!has_program("groff")) {
    return;
  }
  const Outcome page = run({.arguments = {"groff", "-man", "-Tascii", "-ww", "-P-cbu"}},
                           output_of({TTBULK_BINARY, "man"}));
  CHECK(page.exit_code == 0);
  CHECK(page.err.empty());
  for (const std::string& command : command_names()) {
    expect_within(page.out, flags_of(command) + Strings{"\nttbulk " + command + "\n"});
  }
}

TEST_CASE("bash completes commands, flags and choices") {
  const auto complete = [](const Strings& words) {
    return output_of(Strings{"bash", "-c",
                             R"(source <("$0" completion bash); COMP_WORDS=(ttbulk "$@")
                                COMP_CWORD=$#; _ttbulk; echo -n "${COMPREPLY[@]}")",
                             TTBULK_BINARY} +
                     words);
  };
  CHECK(complete({"ver"}) == "verify");
  CHECK(complete({"crud", "import", "--dry"}) == "--dry-run");
  CHECK(complete({"export", "--dry"}).empty());
  CHECK(complete({"import", "--on-error", ""}) == "stop skip");
  CHECK(complete({"import", "--onerror", "="}) == "stop skip");
  CHECK(complete({"import", "--on-exist", "=", "r"}) == "replace");
  // Nothing, so that bash offers files.
  CHECK(complete({"import", "3301", ""}).empty());
}

TEST_CASE("zsh completes commands, flags and choices") {
  if (!has_program("zsh")) {
    return;
  }
  const TempDir dir;
  dir.write("_ttbulk", output_of({TTBULK_BINARY, "completion", "zsh"}));
  dir.write("products.csv", "");
  // Completion needs a terminal. The stand-in for ttbulk shows what each tab made of its word.
  const Outcome typed = run({.arguments = {"zsh", "-fc", R"(
      zmodload zsh/zpty
      zpty shell zsh -fi
      zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit -u -D; ttbulk() print "<$*>"'
      zpty -w shell $'ttbulk imp\t--dry\t--on-exist=r\t3301 prod\t; print $((6 * 7))done'
      zpty -r shell screen '*42done*'
      print -r -- $screen)"},
                             .directory = dir.path(),
                             .environment = {"TERM=xterm"}});
  CHECK_THAT(typed.out, Catch::Contains("<import --dry-run --on-exist=replace 3301 products.csv>"));
}

}  // namespace
}  // namespace ttbulk::test
