// `cmake --install`, and the module that it leaves for tt.
#include <filesystem>

#include "shipping/harness.hpp"

namespace ttbulk::test {
namespace {

void install_into(const Playground& playground) {
  const std::filesystem::path build = std::filesystem::path(TTBULK_BINARY).parent_path();
  std::ignore = output_of({"cmake", "--install", build, "--prefix", playground.dir.path("first")});
  std::filesystem::rename(playground.dir.path("first"), playground.dir.path("moved"));
}

TEST_CASE("the installed program imports a file, with no other file of ours") {
  const Playground playground;
  install_into(playground);
  for (const char* file : {"man/man1/ttbulk.1", "bash-completion/completions/ttbulk",
                           "zsh/site-functions/_ttbulk", "doc/ttbulk/docs/import.md"}) {
    CHECK_THAT(playground.dir.read(std::string("moved/share/") + file),
               Catch::Contains("batch-size") || Catch::Contains("batch\\-size"));
  }
  expect(Result(playground.shell("mv moved/bin/ttbulk alone && rm -r moved examples build && "
                                 "./alone import 3301 products.csv products --json")),
         {.imported = 5});
  CHECK(playground.eval("return box.space.products:get(5).name") == "Café mug");
}

// tt runs a module with the words after `crud` and its own streams, and exits with its code.
TEST_CASE("the module answers as tt calls it") {
  const Playground playground;
  install_into(playground);
  const std::string modules = playground.dir.path("moved/libexec/ttbulk/");
  const std::string manifest = read_file(modules + "crud/manifest.yaml");
  const auto key = [](const std::string& yaml, const std::string& name) {
    return output_of(
        {tarantool_binary(), "-e",
         "io.write(require('yaml').decode(" + lua_string(yaml) + ")." + name + ") os.exit()"});
  };
  // tt skips a link to a folder.
  CHECK(is_directory(std::filesystem::symlink_status(modules + "crud")));
  CHECK(output_of({TTBULK_BINARY, "--version"}) == "ttbulk " + key(manifest, "version") + "\n");
  CHECK_THAT(key(manifest, "help"), Catch::Contains("Tarantool"));

  // The second is for tt before 2.9.
  for (const std::string& main :
       {modules + "crud/" + key(manifest, "main"), modules + "crud.ttbulk"}) {
    INFO(main);
    const std::string about = output_of({main, "--description", "--version"});
    CHECK(key(about, "version") == key(manifest, "version"));
    CHECK(output_of({main, "--description"}) == key(about, "help") + "\n");
    expect_within(output_of({main, "--help"}), {"import", "export"});

    playground.eval("box.space.products:truncate()");
    expect(Result(playground.shell(main + " import 3301 :products --header --json <products.csv")),
           {.imported = 5});
    CHECK(playground.shell(main + " export 3301 products:out.csv").exit_code == 0);
    CHECK(lines_of(playground.dir.read("out.csv")).size() == 5);
    CHECK(playground.shell(main + " import 3301 out.csv:products --onerror skip").exit_code == 3);
  }
}

}  // namespace
}  // namespace ttbulk::test
