#include "bench/work.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <filesystem>
#include <future>
#include <sstream>
#include <stdexcept>

#include "bench/peers.hpp"
#include "support/deployment.hpp"
#include "support/ttbulk.hpp"

namespace ttbulk::bench {
namespace {

using test::Strings;
using test::operator+;  // NOLINT(misc-unused-using-decls): the check misses operators.

constexpr std::chrono::hours kPatience{1};
constexpr std::chrono::seconds kIdleTime{2};

std::string lua_file(std::string_view name) {
  return fmt::format("{}/tests/bench/lua/{}.lua", TTBULK_SOURCE_DIR, name);
}

void require(bool condition, const std::string& complaint) {
  if (!condition) {
    throw std::runtime_error(complaint);
  }
}

// The system may have dropped the files from its cache while other works ran.
void bring_into_cache(const Input& input) {
  std::vector<char> block(std::size_t{1} << 20U);
  for (const std::string& path : input.paths) {
    base::File file(path, O_RDONLY);
    while (file.read(block.data(), block.size()) != 0) {
    }
  }
}

// Fresh servers with an empty space, and one run of a loader against them.
class Trial {
 public:
  Trial(const Work& work, long rows, Inputs& inputs)
      : work_(work),
        data_{.shape = work.shape, .rows = rows, .bad_every = work.bad_every},
        inputs_(inputs),
        servers_({.kind = work.cluster ? test::Kind::cluster : test::Kind::plain,
                  .config = "{memtx_memory = 2^34}"}) {
    servers_.create_space({.fields = shape_of(work.shape).fields + " bucket_id:unsigned",
                           .engine = std::string(work.engine),
                           .lua = "space:create_index('bucket_id', {parts = {'bucket_id'}, "
                                  "unique = false, if_not_exists = true})",
                           .name = std::string(kSpace)});
    const std::string set_up = fmt::format("dofile({})", test::lua_string(lua_file("server")));
    servers_.on_masters(set_up);
    servers_.entry().eval(set_up);
  }

  Sample run() {
    if (work_.before == Before::same_keys) {
      replay_rows({.shape = data_.shape, .rows = data_.rows, .edition = 1}, Replay::box);
    } else if (work_.before == Before::finished_job) {
      import({});
    } else if (is_designed()) {
      servers_.on_masters(fmt::format("box.space.{}:drop()", kSpace));
    }
    if (work_.before == Before::created_space) {
      succeeded(test::run(on_input("import", {"--create", "--schema-only"})));
    }
    std::optional<test::Process> reader;
    if (work_.watched) {
      reader.emplace(script("reader", {work_.cluster ? "crud" : "box"}));
      test::wait_until("the reader reads",
                       [&] { return !reader->out().empty() || !reader->running(); });
    }
    load();
    if (reader) {
      reader->close_input();
      sample_.p99_ms = std::stod(test::lines_of(succeeded(reader->wait()).out).back());
    }
    if (is_designed()) {
      // The inferred types are not the generator's, so its digest does not apply.
      succeeded(test::run(on_input("verify", {"--exact"})));
      require(servers_.count(kSpace) == data_.rows, "the space lacks rows");
    } else {
      check_stored_rows();
    }
    return sample_;
  }

 private:
  [[nodiscard]] bool is_designed() const {
    return work_.before == Before::no_space || work_.before == Before::created_space;
  }

  test::Command on_input(const std::string& command, const Strings& flags) {
    return test::ttbulk_command(
        directory_, Strings{command, servers_.uri(), text().paths[0], std::string(kSpace)} + flags);
  }

  void load() {
    switch (work_.loader) {
      case Loader::ttbulk:
      case Loader::dry_run:
        return import(work_.flags);
      case Loader::version:
        return record(succeeded(test::run(test::ttbulk_command(directory_, {"--version"}))));
      case Loader::script:
        return run_script();
      case Loader::replay:
        return replay_rows(data_, work_.replay);
      case Loader::fccp:
        return timed([&, path = text().paths[0]] {
          require(parse_with_fccp(path) == data_.rows, "rows were misread");
        });
      case Loader::idle:
        return timed([] { std::this_thread::sleep_for(kIdleTime); });
      case Loader::export_csv:
      case Loader::dump_script:
        return dump();
      case Loader::verify:
        return read_back(
            {"verify", servers_.uri(), text().paths[0], std::string(kSpace), "--exact"},
            fmt::format(" {}\nmissing:", data_.rows));
      case Loader::checksum:
        return read_back({"checksum", servers_.uri(), std::string(kSpace)},
                         fmt::format(" {}\n", data_.rows));
    }
  }

  void read_back(const Strings& arguments, const std::string& says) {
    test::Command command = test::ttbulk_command(
        directory_,
        arguments + (work_.replay == Replay::crud ? Strings{"--route=crud"} : Strings()));
    command.patience = kPatience;
    const test::Outcome outcome = succeeded(test::run(command));
    require((outcome.out + outcome.err).contains(says),
            "ttbulk did not read every row: " + outcome.out + outcome.err);
    record(outcome);
  }

  void dump() {
    if (work_.loader == Loader::dump_script) {
      record(succeeded(test::run(script("dump", {"dump.csv", work_.cluster ? "crud" : "box"}))));
    } else {
      read_back({"export", servers_.uri(), std::string(kSpace), "dump.csv"}, "exported");
    }
    const test::Outcome lines = test::run({.arguments = {"wc", "-l", directory_.path("dump.csv")}});
    require(std::stol(lines.out) == data_.rows, "the file lacks rows: " + lines.out);
  }

  // Only a cluster can compute bucket_id, so the file for a plain instance has that column.
  const Input& text() {
    const Input& input = inputs_.text(data_, work_.format, !work_.cluster);
    sample_.megabytes = static_cast<double>(std::filesystem::file_size(input.paths[0])) / 1e6;
    bring_into_cache(input);
    return input;
  }

  void import(const Strings& flags) {
    const Input& input = text();
    const bool dry = work_.loader == Loader::dry_run;
    const bool crud = work_.replay == Replay::crud;
    const test::Listener slow_link([&](base::File& client) {
      relay_with_delay(client, servers_.entry().port().number(),
                       std::chrono::milliseconds(work_.round_trip_ms));
    });
    const PlacedRows rows(work_.source, input.paths[0], shape_of(work_.shape));
    Strings arguments = flags + rows.flags + Strings{"--json"};
    for (const auto& [wanted, flag] : {std::pair{dry, "--dry-run"},
                                       {crud, "--route=crud"},
                                       {work_.empties, "--truncate"},
                                       {work_.before == Before::no_space, "--create"},
                                       {work_.replace, "--operation=replace"}}) {
      arguments.insert(arguments.end(), wanted ? 1 : 0, flag);
    }
    const std::string uri = work_.round_trip_ms == 0
                                ? servers_.uri()
                                : test::uri_of(test::User::loader, slow_link.address());
    const Strings writer = work_.piped_from.empty()
                               ? rows.piped_from
                               : Strings{std::string(work_.piped_from), input.paths[0]};
    test::Command command = test::ttbulk_command(
        directory_,
        Strings{"import", uri, writer.empty() ? rows.name : "-", std::string(kSpace)} + arguments);
    command.patience = kPatience;
    command.environment = rows.environment + command.environment;
    if (!writer.empty()) {
      const std::string pipe = fmt::format(R"("${{@:1:{0}}}" | "${{@:{0}+1}}")", writer.size());
      command.arguments = Strings{"bash", "-c", pipe, "bash"} + writer + command.arguments;
    }
    const test::Result result(test::run(command));
    record(result);
    constexpr std::string_view kStepNote = "the step took ";
    if (const auto note = result.err.find(kStepNote); note != std::string::npos) {
      sample_.step_seconds = std::stod(result.err.substr(note + kStepNote.size()));
    }

    const bool stores = !dry && (expected_.rows == 0 || work_.replace || work_.empties);
    const test::Summary& summary = result.summary;
    const std::string_view route = !work_.cluster ? "box" : crud ? "crud" : "direct";
    require((result.exit_code == 0 || result.exit_code == 3) && summary.read == data_.rows &&
                summary.route == route &&
                (dry ? summary.errors == 0 : summary.imported == (stores ? input.content.rows : 0)),
            fmt::format("ttbulk did not do the work by the {} route: {}{}", route, result.out,
                        result.err));
    expected_ = stores ? input.content : expected_;
  }

  test::Command script(std::string_view name, const Strings& arguments) {
    return {.arguments = Strings{test::tarantool_binary(), lua_file(name), servers_.uri(),
                                 std::string(kSpace)} +
                         arguments,
            .directory = directory_.path(),
            .patience = kPatience};
  }

  void run_script() {
    const Input& input = text();
    expected_ = input.content;
    if (work_.cluster) {
      return record(succeeded(test::run(script("load_through_crud", input.paths))));
    }
    timed([&] {
      servers_.entry().eval(fmt::format("assert(loadfile({}))('{}', {})",
                                        test::lua_string(lua_file("load_in_server")), kSpace,
                                        test::lua_string(input.paths[0])));
    });
  }

  void replay_rows(const Data& data, Replay replay) {
    std::vector<std::size_t> owners(work_.cluster ? kBucketCount : 0);
    for (std::size_t set = 0; work_.cluster && set < servers_.replica_sets(); ++set) {
      std::istringstream buckets(servers_.master(set).eval(
          "return table.concat(vshard.storage.buckets_discovery(), ' ')"));
      for (std::size_t bucket = 0; buckets >> bucket;) {
        owners.at(bucket - 1) = set;
      }
    }
    const Input& input = inputs_.requests(data, replay, owners);
    expected_ = input.content;
    bring_into_cache(input);
    timed([&] {
      std::vector<std::future<void>> senders;
      for (std::size_t set = 0; set < input.paths.size(); ++set) {
        const test::Server& server =
            replay == Replay::crud ? servers_.entry() : servers_.master(set);
        senders.push_back(std::async(std::launch::async, bench::replay, input.paths[set],
                                     server.port().number()));
      }
      for (std::future<void>& sender : senders) {
        sender.get();
      }
    });
  }

  void check_stored_rows() {
    std::vector<std::future<std::string>> answers;
    answers.reserve(servers_.replica_sets());
    for (std::size_t set = 0; set < servers_.replica_sets(); ++set) {
      answers.push_back(std::async(std::launch::async, &test::Server::eval, &servers_.master(set),
                                   "return bench_content('" + std::string(kSpace) + "')"));
    }
    Content stored;
    for (std::future<std::string>& answer : answers) {
      Content share;
      long misplaced = 0;
      std::istringstream(answer.get()) >> share.rows >> share.digest >> misplaced;
      require(misplaced == 0, fmt::format("{} rows are on the wrong storage", misplaced));
      stored = {stored.rows + share.rows, stored.digest + share.digest};
    }
    require(stored == expected_,
            fmt::format("the space has {} rows with the digest {}, not {} with {}", stored.rows,
                        stored.digest, expected_.rows, expected_.digest));
  }

  static test::Outcome succeeded(test::Outcome outcome) {
    require(outcome.exit_code == 0, "a program failed: " + outcome.err);
    return outcome;
  }

  void record(const test::Outcome& outcome) {
    sample_.seconds = outcome.seconds;
    sample_.cpu_seconds = outcome.cpu_seconds;
    sample_.peak_mib = static_cast<double>(outcome.peak_rss_kib) / 1024;
  }

  void timed(const std::function<void()>& action) {
    const auto start = std::chrono::steady_clock::now();
    action();
    sample_.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  const Work& work_;
  Data data_;
  Inputs& inputs_;
  test::Deployment servers_;
  test::TempDir directory_;
  Content expected_;
  Sample sample_;
};

}  // namespace

Sample measure(const Work& work, long rows, Inputs& inputs) {
  return Trial(work, rows, inputs).run();
}

}  // namespace ttbulk::bench
