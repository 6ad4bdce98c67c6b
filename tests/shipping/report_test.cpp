// What a failed run tells its user.
#include "shipping/harness.hpp"

namespace ttbulk::test {
namespace {

std::string prices(int rows, const std::string& price) {
  std::string text = "id;name;price;in_stock\n";
  for (int id = 1; id <= rows; ++id) {
    text += std::to_string(id) + ";n;" + (id % 2 == 0 ? price + std::to_string(id) : "1") + ";no\n";
  }
  return text;
}

TEST_CASE("a mail has the first rejects, the commonest reasons, and a command that resumes") {
  const Playground playground;
  const std::string name = "it's $here\t1.csv";
  playground.dir.write(name, prices(20, "ask ") + "1;again;1;no\n");
  const Outcome failed = playground.shell(
      "ttbulk import 3301 it*.csv products -q --delimiter ';' --onerror=skip --no-trim --null= "
      "--state-dir 'my state' --progress job.json 2>&1");
  CHECK(failed.exit_code == 3);
  CHECK_THAT(
      failed.out,
      Catch::Matches("[^\\r\\x1b]*SUMMARY[^\\r\\x1b]*\n"
                     "ttbulk: line 3: field \"price\".*\"ask 2\".*\n(ttbulk: line .*\n){4}"
                     "ttbulk: 11 rejected rows.*import.log.*\n"
                     "ttbulk: +10  field \"price\".*\n"
                     "ttbulk: +1  Duplicate key.*\n"
                     "ttbulk: for a key that the space has, .*\n"
                     "ttbulk: to add the rest, mend the rejected rows in the input and run:\n"
                     "  cd .* && ttbulk import .*\n"));

  playground.dir.write(name, prices(20, "") + "21;again;1;no\n");
  const Result resumed(playground.shell("cd /;" + lines_of(failed.out).back() + " --json"));
  expect(resumed, {.imported = 11, .ignored = 10});
  CHECK(playground.eval("return box.space.products:len()") == "21");
}

TEST_CASE("a stop at a row names the flags that get past it, and they work on a resume") {
  const Playground playground;
  const auto stop_then_add = [&](const std::string& rows, const std::string& flag) {
    playground.dir.write("in.csv", "id,name,price,in_stock\n" + rows);
    const Outcome stopped = playground.shell("ttbulk import 3301 in.csv products");
    expect(Result(stopped), {.exit = 1, .says = {flag}});
    return playground.shell(lines_of(stopped.err).back() + " " + flag).exit_code;
  };
  CHECK(stop_then_add("x,bad,1,no\n1,old,1,no\n", "--on-error=skip") == 3);
  CHECK(stop_then_add("1,new,1,no\n2,b,1,no\n", "--on-exist=replace") == 0);
  CHECK(stop_then_add("1,newer,1,no\n3,c,1,no\n", "--on-exist=skip") == 0);
  CHECK(playground.eval("return box.space.products:get(1).name") == "new");
  CHECK(playground.eval("return box.space.products:len()") == "3");
  CHECK(stop_then_add("4,d,1,no\n3,c,1,no\n", "--truncate") == 0);
  CHECK(playground.eval("return box.space.products:len()") == "2");
}

TEST_CASE("an empty input is not offered a resume") {
  const Playground playground;
  const Result result(
      playground.shell(": > in.csv; ttbulk import 3301 in.csv products --atomic --truncate"));
  expect(result, {.exit = 1, .says = {"--allow-empty"}});
  CHECK_THAT(result.err, !Catch::Contains("resume"));
}

TEST_CASE("the command that resumes has no secret, however it was given") {
  const Playground playground;
  playground.eval(
      "box.schema.user.create('ann', {password = 's3cret,@:x'}) "
      "box.session.su('admin', box.schema.user.grant, 'ann', 'super')");
  playground.dir.write("job.toml", "username = 'ann'\npassword = 's3cret,@:x'\n");
  for (const std::string login :
       {"ann:s3cret,@:x@3301", "ann:s3cret,@:x@3301,ann:s3cret,@:x@3301",
        "3301 -u ann -p s3cret,@:x", "ann:old-s3cret@3301 -vps3cret,@:x",
        "ann@3301 --password=s3cret,@:x", "3301 --config job.toml",
        "ann:s3cret,@:x@3301 --http-header 'Authorization: Bearer s3cret'"}) {
    INFO(login);
    playground.eval("box.space.products:truncate()");
    playground.dir.write("in.csv", prices(2, "ask "));
    const Outcome failed = playground.shell("ttbulk import " + login + " in.csv products");
    INFO(failed.err);
    REQUIRE(failed.exit_code == 1);
    CHECK_THAT(failed.out + failed.err, !Catch::Contains("s3cret"));
    CHECK(failed.err.contains("set TT_CLI_PASSWORD") != login.ends_with("toml"));
    playground.dir.write("in.csv", prices(2, ""));
    expect(Result(playground.shell("export TT_CLI_PASSWORD=s3cret,@:x;" +
                                   lines_of(failed.err).back() + " --json")),
           {.imported = 1, .ignored = 1});
  }
}

TEST_CASE("on a terminal messages fit, and the command comes last") {
  if (!has_program("script")) {
    return;
  }
  const Playground playground;
  const Outcome failed = playground.shell(
      "script -qec 'stty cols 80; echo x,n,1,no | ttbulk import 3301 :products' /dev/null");
  CHECK(failed.exit_code == 1);
  for (const std::string& line : lines_of(failed.out)) {
    CHECK(line.size() <= 80);
  }
  CHECK_THAT(replaced(failed.out, "\r\n        ", " "),
             Catch::EndsWith(playground.aimed("pipe in the same input and run:\r\n"
                                              "  ttbulk import 3301 :products --progress\r\n")));
}

}  // namespace
}  // namespace ttbulk::test
