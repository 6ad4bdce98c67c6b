// Tarantool behind a TLS proxy.
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <deque>

#include "remote/harness.hpp"
#include "remote/tls_front.hpp"

namespace ttbulk::test {
namespace {

using namespace std::string_literals;

const std::string kPapLogin = "\xaapap-sha256\xab"s + std::string(password);

Strings trusting() { return {"--sslcafile", loopback_certificate().file()}; }

std::string sha1(std::string_view text) {
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return {digest.begin(), digest.end()};
}

// Only Tarantool's commercial edition has pap-sha256, so the proxy logs in with chap-sha1 for it.
bool translate_login(std::string& request, const std::string& greeting) {
  if (!request.ends_with(kPapLogin)) {
    return false;
  }
  std::array<unsigned char, 44> salt{};
  EVP_DecodeBlock(salt.data(), reinterpret_cast<const unsigned char*>(greeting.data()) + 64, 44);
  std::string proof = sha1(password);
  const std::string mask = sha1(std::string(salt.begin(), salt.begin() + 20) + sha1(proof));
  std::ranges::transform(proof, mask, proof.begin(), std::bit_xor<char>());
  request = request.substr(0, request.size() - kPapLogin.size()) +
            "\xa9"
            "chap-sha1\xb4" +
            proof;
  request[4] = static_cast<char>(request.size() - 5);
  return true;
}

// Greets as Tarantool 3, says that it uses pap-sha256, refuses the login, and keeps what it heard.
class PapServer {
 public:
  [[nodiscard]] std::string address() const { return listener_.address(); }
  [[nodiscard]] std::string heard() const {
    const std::lock_guard lock(mutex_);
    return heard_;
  }

 private:
  void serve(base::File& client) {
    client.write(
        fmt::format("{:63}\n{:63}\n", "Tarantool 3.1.0 (Binary) 0", std::string(43, 'A') + "="));
    std::array<char, 512> request{};
    char sync = 0;
    for (std::size_t got = 0; (got = client.read(request.data(), request.size())) != 0;) {
      ++sync;
      {
        const std::lock_guard lock(mutex_);
        heard_.append(request.data(), got);
      }
      const std::string reply = request[7] == 73
                                    ? "\x82\0\0\1"s + sync + "\x81\x5b\xaapap-sha256"
                                    : "\x82\0\xcd\x80\x2f\1"s + sync + "\x81\x31\xa2no";
      client.write(static_cast<char>(reply.size()) + reply);
    }
  }

  mutable std::mutex mutex_;
  std::string heard_;
  Listener listener_{[this](base::File& client) { serve(client); }};
};

TEST_CASE("import, export and verify work over TLS, and a lost connection is made again") {
  RemoteScenario scenario("input.csv");
  TlsFront front(scenario.deployment.entry().address());
  scenario.uri = uri_of(User::loader, front.address()) +
                 "?transport=ssl&ssl_ca_file=" + loopback_certificate().file();
  scenario.dir.write("input.csv", numbered_csv(1, 30'000));
  scenario.expect_resume_after_kill(30'000, "input.csv");
  expect_equal(lines_of(run(scenario.subcommand("export", {scenario.space, "-"})).out),
               lines_of(numbered_csv(1, 30'000)));

  scenario.on_masters("space:truncate()");
  front.cut_at(front.passed() + 200'000);
  expect(scenario.load(), {.imported = 30'000, .says = {"lost the connection"}});
  expect_equal(scenario.rows(), numbered_rows(30'000));
}

TEST_CASE("the server's certificate is checked before anything is sent") {
  Scenario scenario;
  const Certificate named("DNS:db.test");
  const TlsFront front(scenario.deployment.entry().address(), {.certificate = &named});
  scenario.uri = uri_of(User::loader, front.address()) + "?transport=ssl";
  expect(scenario.import("1,a\n"), {.exit = 1, .says = {"not trusted", "--sslcafile"}});
  expect(scenario.run(trusting()), {.exit = 1, .says = {"not trusted"}});
  expect(scenario.run({"--sslcafile", named.file()}), {.exit = 1, .says = {"not for 127.0.0.1"}});
  expect(scenario.run({"--sslcafile", named.file(), "--sslservername=other.test"}),
         {.exit = 1, .says = {"not for other.test"}});
  expect(scenario.run({"--sslcafile=absent.pem"}), {.exit = 1, .says = {"absent.pem"}});
  expect(scenario.run({"--sslcafile=input.csv"}), {.exit = 1, .says = {"cannot use input.csv"}});
  CHECK(front.passed() == 0);
  expect(scenario.run({"--sslcafile", named.file(), "--sslservername=db.test"}), {.imported = 1});
}

TEST_CASE("a client shows its certificate, whose key may be encrypted") {
  Scenario scenario;
  const Certificate client("DNS:client.test", "s3cret@key");
  const TlsFront front(scenario.deployment.entry().address(), {.client = &client});
  scenario.uri = uri_of(User::loader, front.address());
  expect(scenario.import("1,a\n", trusting()),
         {.exit = 1, .says = {"refuses this client", "--sslcertfile"}});
  const Strings flags =
      trusting() + Strings{"--sslcertfile", client.file(), "--sslkeyfile", client.key_file()};
  expect(scenario.run(flags), {.exit = 1, .says = {"ssl_password_file"}});
  scenario.uri += "?ssl_password=s3cret@key";
  expect(scenario.run(flags), {.imported = 1});
}

TEST_CASE("TLS and a plain port do not mix") {
  Scenario scenario;
  expect(scenario.import("1,a\n", trusting()), {.exit = 1, .says = {"does not speak TLS"}});
  const TlsFront front(scenario.deployment.entry().address());
  scenario.uri = uri_of(User::loader, front.address());
  expect(scenario.run({"--connect-timeout=0.2"}), {.exit = 1, .says = {"?transport=ssl"}});
  CHECK(scenario.count() == 0);
}

TEST_CASE("pap-sha256 logs in over TLS") {
  Scenario scenario;
  std::atomic<int> logins = 0;
  const TlsFront front(scenario.deployment.entry().address(),
                       {.edit = [&](std::string& request, const std::string& greeting) {
                         logins += translate_login(request, greeting) ? 1 : 0;
                       }});
  scenario.uri = uri_of(User::loader, front.address()) + "?auth_type=pap-sha256";
  expect(scenario.import("1,a\n", trusting()), {.imported = 1});
  CHECK(logins == 1);
}

TEST_CASE("a server that asks for pap-sha256 gets the password only over TLS") {
  Scenario scenario;
  const PapServer server;
  scenario.uri = uri_of(User::loader, server.address());
  expect(scenario.import("1,a\n"), {.exit = 1, .says = {"pap-sha256, which needs ?transport=ssl"}});
  scenario.uri += "?auth_type=pap-sha256";
  expect_ending(scenario.run(), 2, {"needs transport=ssl"});

  const TlsFront front(server.address());
  scenario.uri = uri_of(User::loader, front.address()) + "?auth_type=chap-sha1";
  expect(scenario.run(trusting()), {.exit = 1, .says = {"cannot log in"}});
  CHECK(!server.heard().contains(password));
  scenario.uri = uri_of(User::loader, front.address());
  expect(scenario.run(trusting()), {.exit = 1, .says = {"cannot log in"}});
  CHECK(server.heard().ends_with(kPapLogin));
}

TEST_CASE("behind a TLS router, storages are reached over TLS or not at all") {
  Deployment cluster(layout_for(Route::direct));
  Scenario scenario(cluster, Route::direct);
  const TlsFront router(cluster.entry().address());
  scenario.uri = uri_of(User::loader, router.address());
  cluster.on_masters(
      "rawset(_G, 'logins', 0) box.session.on_auth(function(user) if user == 'loader' then logins "
      "= logins + 1 end end)");
  expect(scenario.import(numbered_csv(1, 100), trusting() + Strings{"--route=direct"}),
         {.exit = 1, .says = {"does not speak TLS"}});
  if (have_real_crud()) {
    const Result result(run(scenario.command(trusting() + Strings{"--limit=10"})));
    expect(result, {.imported = 10, .says = {"route crud", "does not speak TLS"}});
    CHECK(lines_of(
              run(ttbulk_command(scenario.dir,
                                 Strings{"export", scenario.uri, scenario.space, "-"} + trusting()))
                  .out)
              .size() == 10);
  }
  CHECK(cluster.sum("return logins") == 0);

  std::deque<TlsFront> storages;
  std::string fronts;
  for (std::size_t set = 0; set < cluster.replica_sets(); ++set) {
    const std::string address = cluster.master(set).address();
    fronts += fmt::format("['{}'] = '{}', ", address, storages.emplace_back(address).address());
  }
  cluster.entry().eval("local fronts = {" + fronts + R"(}
      local info = vshard.router.info
      vshard.router.info = function()
        local answer = info()
        for _, set in pairs(answer.replicasets) do
          set.master.uri = set.master.uri:gsub('[%d.]+:%d+$', fronts)
        end
        return answer
      end)");
  expect(scenario.run(trusting() + Strings{"--on-exist=replace"}), {.imported = 100});
  expect_equal(scenario.rows(), numbered_rows(100));
  CHECK((storages.front().passed() > 0 && storages.back().passed() > 0));
}

}  // namespace
}  // namespace ttbulk::test
