#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ttbulk/target/target.hpp"

namespace ttbulk::target {

// The instances on which a space, as a whole, is made or emptied: the writable one of those named,
// or the master of each replica set behind a router. No call heeds a signal, so that what has begun
// is ended and tidied. `options` must outlive this.
class Masters {
 public:
  enum class Presence : std::uint8_t { nowhere, in_part, everywhere };

  // Throws for a wrong address or login. The space need not exist.
  explicit Masters(const Options& options);

  // If any was lost or has stepped down, finds the masters again and renews a claim.
  void recover();
  // Tells this run from any other.
  [[nodiscard]] const std::string& run_id() const { return run_id_; }

  [[nodiscard]] bool sharded() const { return sharded_; }
  // A plain instance counts as one bucket.
  [[nodiscard]] std::uint32_t bucket_count() const { return bucket_count_; }
  [[nodiscard]] std::size_t size() const { return masters_.size(); }
  // The oldest among them.
  [[nodiscard]] schema::Version version() const { return version_; }
  // Why this user cannot run Lua on all of them; empty if nothing is in the way.
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }
  [[nodiscard]] Presence find_space();
  // False, too, if this user may not look.
  [[nodiscard]] bool space_is_empty();
  [[nodiscard]] base::Vclocks vclocks();

  // Keeps other runs from changing the space as a whole for as long as this lives. Throws if one
  // is at it already. This call, create() and replace() need there to be no obstacle().
  void claim();
  // Makes the space wherever it is missing.
  void create(const schema::Space& design);
  void replace(const schema::Space& design);
  void truncate();
  // Has crud on each router that was named forget the schema that it knows.
  void refresh_routers();

  // Calls a function of a Lua module on all masters at once, and returns each one's first value.
  // The module is given the table of space_admin.lua, or is that table if it is empty.
  std::vector<iproto::Answer> call(std::string_view module, std::string_view function,
                                   const std::string& arguments);
  // Tells the user if the space had to lose the sharding key that was registered for it.
  void note_sharding(bool unregistered) const;

 private:
  struct Master {
    std::string replica_set;
    std::unique_ptr<iproto::Connection> connection;
  };

  void reconnect();
  void truncate_through_crud();
  void connect_storages(iproto::Connection& router);
  [[nodiscard]] std::optional<std::vector<std::vector<std::uint32_t>>> bucket_map();
  void with_buckets_at_rest(const std::function<void()>& work);

  const Options& options_;
  // The same, with the patience that a large transaction needs.
  Options patient_;
  std::string run_id_;
  std::atomic<bool> never_interrupted_ = false;
  iproto::Loop loop_{never_interrupted_};
  std::vector<std::unique_ptr<iproto::Connection>> routers_;
  std::vector<Master> masters_;
  bool sharded_ = false;
  bool crud_has_space_ = false;
  bool claimed_ = false;
  std::uint32_t bucket_count_ = 1;
  schema::Version version_;
  std::string obstacle_;
};

}  // namespace ttbulk::target
