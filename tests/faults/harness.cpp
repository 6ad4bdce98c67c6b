#include "faults/harness.hpp"

#include <filesystem>
#include <map>
#include <stdexcept>

namespace ttbulk::test {

unsigned seed() { return static_cast<unsigned>(std::stoul(environment("TTBULK_SEED", "1"))); }

Deployment& proxied_deployment(Route route) {
  static std::map<Kind, Deployment> started;
  const Layout layout = layout_for(route, {.proxied = true});
  Deployment& servers = started.try_emplace(layout.kind, layout).first->second;
  servers.proxy().release();
  return servers;
}

std::string each_engine() { return GENERATE("memtx", "vinyl"); }

void lose_recent_writes(Server& server) {
  server.kill();
  for (const auto& entry : std::filesystem::directory_iterator(server.directory().path())) {
    if (entry.path().extension() == ".xlog") {
      std::filesystem::remove(entry);
    }
  }
  server.start();
}

Trial::Trial(Deployment& servers, Route way, const Plan& plan)
    : Scenario(servers, way, {.engine = plan.engine}),
      data({.rows = plan.rows,
            .seed = seed() * 10000 + plan.variant,
            .bad_every = 100,
            .repeat_every = 20,
            .replace = plan.replace}),
      flags{"--progress",
            "--on-error=skip",
            "--retry-interval=0.02",
            "--retry-max-interval=0.2",
            "--retry-limit=300",
            plan.replace ? "--operation=replace" : "--operation=insert"} {
  dir.write(input, data.csv);
}

Command Trial::job(const Strings& more) const { return command(flags + more); }

Result Trial::run_job(const Strings& more) const { return run(flags + more); }

std::unique_ptr<Process> Trial::start_until(Fault fault, const Strings& more) const {
  return test::start_until(fault, data.csv.size() / 3, deployment,
                           job(more + Strings{"--batch-size=100"}));
}

void Trial::expect_complete(const Result& last, const Strings& says, Here here) const {
  INFO(here.file_name() << ':' << here.line() << ", seed " << seed() << ", " << flags.back());
  expect(last,
         {.exit = data.exit, .imported = any, .errors = data.errors, .ignored = any, .says = says},
         here);
  CHECK(last.summary.read == data.imported + data.errors);
  expect_equal(rows(), data.stored, here);
  expect_equal(dir.read("error.csv"), data.error_file, here);
  CHECK(deployment.misplaced_rows(space) == 0);
  if (route == Route::direct) {
    wait_until("no bucket is held", [&] { return deployment.bucket_references() == 0; });
  }
}

void Trial::expect_undisturbed(const Result& only, const Strings& says, Here here) const {
  expect_complete(only, says, here);
  expect_equal(dir.read("success.csv"), data.success_file, here);
  expect_equal(logged_lines(), data.rejected_lines, here);
}

std::unique_ptr<Process> start_until(Fault fault, std::size_t bytes, Deployment& servers,
                                     const Command& command) {
  servers.proxy().arm(fault, bytes);
  auto process = std::make_unique<Process>(command);
  wait_until("the fault has struck", [&] {
    if (!process->running() && servers.proxy().struck() == 0) {
      throw std::runtime_error("ttbulk ended before the fault:\n" + process->err());
    }
    return servers.proxy().struck() > 0;
  });
  return process;
}

}  // namespace ttbulk::test
