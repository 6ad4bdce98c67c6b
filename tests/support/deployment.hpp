#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "support/proxy.hpp"
#include "support/server.hpp"
#include "support/util.hpp"

namespace ttbulk::test {

// Every server knows these users, all with this password.
inline constexpr std::string_view password = "s3cret-word";
enum class User {
  loader,  // May do anything, EVAL included.
  clerk,   // May read and write the test spaces and call crud. No EVAL.
  writer,  // The same, but may not read.
};

enum class Kind {
  plain,       // One instance, or a master and its replica.
  cluster,     // Routers and storages. Without real vshard and crud, only `direct` works here.
  playground,  // Router and storage in one instance, open to guest, like crud's playground.
  stand_in,    // One instance with lua/crud_stand_in.lua in place of crud.
};

struct Layout {
  Kind kind = Kind::plain;
  std::size_t storages = 2;  // Replica sets of a cluster.
  std::size_t routers = 1;
  bool replicas = false;  // Each master has a read-only replica.
  bool crud = true;
  bool proxied = false;       // Clients, and routers, reach every server through proxy().
  std::string config = "{}";  // More box.cfg options, as a Lua table.
};

struct SpaceSpec {
  // "name:type" words; a final "?" makes the field nullable. Empty gives a space with no format.
  // Sharded spaces get a last field bucket_id, unless it is listed.
  std::string fields = "id:unsigned v:string?";
  std::string key;  // Names of the primary key's fields; by default the first field.
  std::string engine = "memtx";
  bool sequence = false;  // A sequence fills the primary key.
  std::string lua;        // Runs on each master afterwards, with the space in `space`.
  std::string name;       // By default a fresh one.
};

// Whether Lua finds vshard and crud; if not, says that their tests are skipped. TTBULK_CRUD may
// name the folder of another crud version.
[[nodiscard]] bool have_real_crud();

// Running servers that make up one database.
class Deployment {
 public:
  explicit Deployment(Layout layout = {});

  [[nodiscard]] const Layout& layout() const { return layout_; }
  // Where a client connects: a router, or else the master.
  [[nodiscard]] Server& entry(std::size_t router = 0);
  [[nodiscard]] std::size_t replica_sets() const { return masters_.size(); }
  [[nodiscard]] Server& master(std::size_t set = 0) { return member(set, masters_[set]); }
  [[nodiscard]] Server& replica(std::size_t set = 0) { return member(set, 1 - masters_[set]); }
  // "user:password@127.0.0.1:PORT" of entry().
  [[nodiscard]] std::string uri(User user = User::loader);
  // The address at which clients reach `server`.
  [[nodiscard]] std::string address_of(const Server& server);
  [[nodiscard]] Proxy& proxy() { return proxy_; }

  // Server::eval() on every master; the second adds up the integers that they return.
  void on_masters(std::string_view lua);
  [[nodiscard]] long sum(std::string_view lua);
  // Waits until the replica has all that its master has.
  void await_replica(std::size_t set = 0);
  // Swaps the roles of a master, alive or not, and its replica.
  void fail_over(std::size_t set = 0);

  // Returns the space's name.
  std::string create_space(const SpaceSpec& spec = {});
  // Each stored row as JSON, like [1,"a",null], without a bucket_id that create_space() added.
  // One master's rows come in key order; those of several are sorted as by `sort -V`.
  [[nodiscard]] Strings rows(std::string_view space);
  // Each stored row's msgpack, whole, in hexadecimal.
  [[nodiscard]] Strings packed_rows(std::string_view space);
  [[nodiscard]] long count(std::string_view space);
  // Rows on a storage that does not own their bucket, and bucket references held for writing.
  [[nodiscard]] long misplaced_rows(std::string_view space);
  [[nodiscard]] long bucket_references();

 private:
  [[nodiscard]] Server& member(std::size_t set, std::size_t index);
  [[nodiscard]] Strings collect(std::string_view function, std::string_view space);
  void write_boot_scripts();

  Layout layout_;
  Proxy proxy_;
  std::deque<Server> members_;
  std::deque<Server> routers_;
  std::vector<std::size_t> masters_;  // For each replica set, which member is the master.
  int spaces_ = 0;
};

// "user:password@address".
[[nodiscard]] std::string uri_of(User user, std::string_view address);

}  // namespace ttbulk::test
