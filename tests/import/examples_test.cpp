// The example servers start, and take the example file.
#include <array>
#include <csignal>

#include "expect.hpp"

namespace ttbulk::test {
namespace {

const std::string examples = TTBULK_SOURCE_DIR "/examples/";

void import_products(const Strings& start, const Port& port, const std::string& route) {
  const TempDir dir;
  Process servers(
      {.arguments = start, .directory = dir.path(), .environment = {"TMPDIR=" + dir.path()}});
  wait_until("the example is ready",
             [&] { return servers.out().starts_with("Ready") || !servers.running(); });
  INFO(servers.err());
  const Result result(run(ttbulk_command(dir, {"import", "demo:demo@" + port.address(),
                                               examples + "products.csv", "products", "--json"})));
  servers.signal(SIGTERM);
  servers.wait();
  expect(result, {.imported = 5, .says = {"route " + route}});
}

TEST_CASE("examples/server.lua") {
  const Port port;
  import_products({tarantool_binary(), examples + "server.lua", port.address()}, port, "box");
}

ROUTE_CASE("examples/cluster", real_routes({Route::direct})) {
  const std::array<Port, 3> ports;
  import_products(
      {examples + "cluster/start.sh", ports[0].address(), ports[1].address(), ports[2].address()},
      ports[0], Catch::Detail::stringify(route));
}

}  // namespace
}  // namespace ttbulk::test
