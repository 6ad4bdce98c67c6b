// Addresses, logins, and peers that are not what they should be.
#include <fmt/core.h>

#include <array>

#include "expect.hpp"

namespace ttbulk::test {
namespace {

using namespace std::string_literals;

const std::string secret(password);

void expect_no_password(const Scenario& scenario, const Result& result, const std::string& word) {
  std::string everything = result.out + result.err;
  for (const char* name : {"import.log", "progress.json"}) {
    everything += scenario.dir.has(name) ? scenario.dir.read(name) : "";
  }
  CHECK_THAT(everything, !Catch::Contains(word));
}

TEST_CASE("every form of URI reaches the server") {
  Deployment servers;
  Server& server = servers.entry();
  const std::string port = std::to_string(server.port().number());
  const std::string socket = server.directory().path("iproto.sock");
  const std::string relative = "../" + socket.substr(server.directory().path().rfind('/') + 1);
  const std::vector<std::pair<std::string, Strings>> listeners{
      {server.address(), {port, "localhost:" + port, "tcp://127.0.0.1:" + port}},
      {socket, {socket, "unix/:" + socket, "unix://" + socket, "unix/:./" + relative}},
      {"[::1]:" + port, {"[::1]:" + port}},
  };
  for (const auto& [listen, uris] : listeners) {
    if (server.eval(fmt::format("return (pcall(box.cfg, {{listen = '{}'}}))", listen)) != "true") {
      report_skipped("connections to " + listen + ", where Tarantool cannot listen");
      continue;
    }
    for (const std::string& uri : uris) {
      INFO(uri);
      Scenario scenario(servers, Route::box);
      scenario.uri = uri;
      expect(scenario.import("1,a\n", {"-u", "loader", "-p", secret}), {.imported = 1});
      CHECK(scenario.count() == 1);
    }
  }
}

TEST_CASE("credentials come from flags, else the URI, else the environment") {
  struct Case {
    std::string in_uri;
    Strings flags;
    Strings environment;
  };
  const Strings wrong_environment{"TT_CLI_USERNAME=nobody", "TT_CLI_PASSWORD=wrong"};
  const std::vector<Case> cases{
      {"nobody:wrong@", {"--username=loader", "--password=" + secret}, wrong_environment},
      {"loader:" + secret + "@", {}, wrong_environment},
      {"", {}, {"TT_CLI_USERNAME=loader", "TT_CLI_PASSWORD=" + secret}},
      {"loader@", {}, {"TT_CLI_PASSWORD=" + secret}},
      {"loader@", {"--password-file=word"}, wrong_environment},
      {"loader@", {"--password-file=windows-word"}, {}},
  };
  for (const Case& test : cases) {
    CAPTURE(test.in_uri, test.flags);
    Scenario scenario;
    scenario.uri = test.in_uri + scenario.deployment.entry().address();
    scenario.dir.write("word", secret + "\n");
    scenario.dir.write("windows-word", secret + "\r\n");
    scenario.dir.write(scenario.input, "1,a\nx,b\n");
    Command command = scenario.command(test.flags + Strings{"--verbose"});
    command.environment = test.environment;
    const Result result(run(command));
    expect(result, {.exit = 1, .imported = 1, .errors = 1});
    expect_no_password(scenario, result, secret);
  }
}

// With these flags, any retry would outlast the test.
const Strings no_second_try{"--retry-interval=1000", "--retry-max-interval=1000"};

ROUTE_CASE("a wrong login, space or right fails at once, and is no row's fault", routes()) {
  Scenario scenario(route);
  const std::string address = scenario.deployment.entry().address();
  Strings says;
  SECTION("a wrong password") {
    scenario.uri = "loader:not-the-word@" + address;
    says = {"loader", address};
  }
  SECTION("an unknown user") {
    scenario.uri = "nobody:not-the-word@" + address;
    says = {"nobody"};
  }
  SECTION("no login") {
    scenario.uri = address;
    says = {"guest"};
  }
  SECTION("no such space") {
    scenario.space = "nowhere";
    says = {"nowhere"};
  }
  SECTION("no right to write") {
    // This user never gets the direct route, and before 1.6 crud writes as its own user.
    if (route == Route::direct || (route == Route::crud && !environment("TTBULK_CRUD").empty())) {
      return;
    }
    scenario.uri = scenario.deployment.uri(User::clerk);
    scenario.on_masters("box.schema.user.revoke('clerk', 'write', 'space', space.name)");
    says = {"denied"};
  }
  const Result result = scenario.import("1,a\n", no_second_try + Strings{"--on-error=skip"});
  expect(result, {.exit = 1, .says = says});
  expect_no_password(scenario, result, "not-the-word");
}

TEST_CASE("a port on which nobody listens fails at once") {
  const Port unused;
  Scenario scenario;
  scenario.uri = uri_of(User::loader, unused.address());
  const Result result = scenario.import("1,a\n", no_second_try);
  expect(result, {.exit = 1, .says = {unused.address(), "refused"}});
  expect_no_password(scenario, result, secret);

  // It is passed over when another address works.
  scenario.uri += "," + scenario.deployment.uri();
  expect(scenario.run(no_second_try), {.imported = 1});
}

TEST_CASE("the console's port is named as such") {
  const Port console;
  Scenario scenario;
  scenario.deployment.entry().eval(
      fmt::format("require('console').listen('{}')", console.address()));
  scenario.uri = console.address();
  expect(scenario.import("1,a\n", no_second_try), {.exit = 1, .says = {"console"}});
}

TEST_CASE("a peer that does not speak the protocol gives a clear error") {
  const std::string greeting = fmt::format(
      "{:<63}\n{:<63}\n", "Tarantool 2.11.0 (Binary) 00000000-0000-4000-8000-000000000001",
      std::string(43, 'A') + "=");
  struct Case {
    std::string name;
    std::string opening;
    std::string reply;  // To whatever comes first.
    std::string says;
    bool hangs_up = false;
  };
  const std::vector<Case> cases{
      {"silence", "", "", "greeting"},
      {"another protocol", "SSH-2.0-OpenSSH_9.2\r\n", "", "Tarantool"},
      {"escape sequences", std::string(128, '\x1b'), "", "Tarantool"},
      {"half a greeting", greeting.substr(0, 50), "", "", true},
      {"a salt that is not base64", greeting.substr(0, 64) + std::string(63, '!') + "\n", "", ""},
      {"no reply", greeting, "", "time"},
      {"a length that is no number", greeting, "\xa3xyz", "malformed"},
      {"a length of 2^63", greeting, "\xcf\x80\0\0\0\0\0\0\0"s, "malformed"},
      {"a length of 2 GiB, and then nothing", greeting, "\xce\x7f\xff\xff\xff\x80", ""},
      {"an empty packet", greeting, "\0"s, "malformed"},
      {"a header that is no map", greeting, "\x02\x01\x02", "malformed"},
      {"a header longer than its packet", greeting, "\x03\x8f\0\0"s, "malformed"},
      {"a map of four billion keys", greeting, "\x05\xdf\xff\xff\xff\xff", "malformed"},
      {"a reply to no request", greeting, "\x08\x82\0\0\x01\xcd\x77\x77\x80"s, ""},
      {"half a reply", greeting, "\x20\x82\0"s, "", true},
  };
  Scenario scenario;
  for (const Case& test : cases) {
    INFO(test.name);
    const Listener mock([&](base::File& client) {
      std::array<char, 4096> request{};
      client.write(test.opening);
      if (!test.reply.empty() && client.read(request.data(), request.size()) > 0) {
        client.write(test.reply);
      }
      if (!test.hangs_up) {
        static_cast<void>(client.read_all());
      }
    });
    scenario.uri = uri_of(User::loader, mock.address());
    // A reply that is plainly wrong must not be left to a timeout, however slow the machine.
    const std::string patience =
        test.says == "malformed" || test.says == "Tarantool" ? "60" : "0.3";
    const Result result = scenario.import(
        "1,a\n", no_second_try + Strings{"--connect-timeout", patience, "--timeout", patience});
    expect(result, {.exit = 1, .says = {test.says, mock.address()}});
    CHECK(!result.err.contains('\x1b'));
  }
}

TEST_CASE("a crud reply of an unknown shape is never taken for success") {
  Deployment servers({.kind = Kind::stand_in});
  for (const char* reply : {"nil, 'text'", "nil, {42}", "nil, {{}}",
                            "nil, {{err = 'odd', operation_data = {999, 'not ours'}}}"}) {
    INFO(reply);
    const Scenario scenario(servers, Route::stand_in);
    servers.entry().eval(fmt::format("crud.insert_many = function() return {} end", reply));
    expect(scenario.import("1,a\n", {"--on-error=skip", "--retry-limit=1", "--retry-interval=0.01",
                                     "--timeout=0.3"}),
           {.exit = 1});
  }
}

TEST_CASE("an import leaves nothing of its own on the server") {
  const std::string inventory =
      "local names = {box.space._space:len(), box.space._func:len(), box.space._schema:len()}\n"
      "for _, scope in ipairs({_G, package.loaded}) do\n"
      "  for name in pairs(scope) do table.insert(names, name) end\n"
      "end\n"
      "table.sort(names, function(a, b) return tostring(a) < tostring(b) end)\n"
      "return names";
  Deployment fresh;
  const Scenario scenario(fresh, Route::box);
  const std::string before = fresh.entry().eval(inventory);
  expect(scenario.import("1,a\n"), {.imported = 1});
  expect_equal(fresh.entry().eval(inventory), before);
}

}  // namespace
}  // namespace ttbulk::test
