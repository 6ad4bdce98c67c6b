// A real connection to a socket in this process, which answers three requests with the input.

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <future>

#include "fuzz/harness.hpp"
#include "support/temp_dir.hpp"
#include "target/crud_reply.hpp"
#include "ttbulk/base/file.hpp"

namespace ttbulk::fuzz {
namespace {

struct Listener {
  Listener() {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    const auto* generic = reinterpret_cast<const sockaddr*>(&address);
    require(::bind(socket.descriptor(), generic, sizeof address) == 0 &&
                ::listen(socket.descriptor(), 1) == 0,
            "the socket listens");
  }

  [[nodiscard]] base::File greet() const {
    base::File peer(::accept(socket.descriptor(), nullptr, nullptr), "peer");
    peer.write(fmt::format("{:63}\n{:63}\n", "Tarantool 3.3.0 (Binary) 1", std::string(44, 'A')));
    return peer;
  }

  test::TempDir directory;
  std::string path = directory.path("socket");
  base::File socket{::socket(AF_UNIX, SOCK_STREAM, 0), "socket"};
};

// As the reply to a batch of two rows that went through crud.
void read_as_verdicts(const iproto::Reply& reply) {
  const target::Description description{
      .space = {.fields = {{.name = "id", .type = schema::Type::unsigned_integer}},
                .indexes = {{.unique = true, .parts = {{.field = 0}}}}}};
  base::Row first{.tuple = "\x92\x01\xa1x"};
  base::Row second{.tuple = "\x92\x02\xa1y"};
  const std::array rows{&first, &second};
  const target::Outcome outcome = target::read_crud_reply(description, rows, reply);
  std::array<int, rows.size()> verdicts{};
  for (const target::Verdict& verdict : outcome.verdicts) {
    require(verdict.row < rows.size() && ++verdicts[verdict.row] == 1, "a row has one verdict");
  }
  require(reply.ok || outcome.others != target::Verdict::Kind::stored,
          "a failed request stores nothing");
}

using Answers = std::array<std::string, 3>;

Answers converse(std::string_view replies, std::size_t piece) {
  static const Listener listener;
  const std::atomic<bool> interrupted = false;
  iproto::Loop loop(interrupted);
  auto greeted = std::async(std::launch::async, &Listener::greet, &listener);
  iproto::Connection connection(loop, {.path = listener.path}, {});
  const base::File peer = greeted.get();

  Answers answers;
  for (std::string& answer : answers) {
    connection.send(iproto::Request::vote(), [&answer](const iproto::Reply& reply) {
      read_as_verdicts(reply);
      require(answer.empty(), "a request is answered once", answer);
      answer = fmt::format("{} {} {} {}", reply.ok, reply.code, reply.message, reply.body);
    });
  }
  loop.wait({});
  for (std::size_t at = 0; at < replies.size() && connection.is_open(); at += piece) {
    const std::string_view bytes = replies.substr(at, piece);
    ::send(peer.descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    loop.wait({});
  }
  ::shutdown(peer.descriptor(), SHUT_WR);
  loop.wait_until([&] { return !connection.is_open(); });
  require(std::ranges::none_of(answers, &std::string::empty), "every request is answered");
  return answers;
}

}  // namespace

void run(Case input) {
  const std::size_t piece = 1 + input.number(64);
  require(converse(input.rest(), piece) == converse(input.rest(), 4096),
          "the answers are the same in packets of any size");
}

}  // namespace ttbulk::fuzz
