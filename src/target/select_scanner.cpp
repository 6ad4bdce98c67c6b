#include <fmt/core.h>

#include <algorithm>

#include "target/describe.hpp"
#include "target/instance.hpp"
#include "target/scanners.hpp"
#include "ttbulk/base/hash.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/base/unpacker.hpp"

namespace ttbulk::target {
namespace {

using iproto::Request;
using Owners = std::vector<std::uint32_t>;

constexpr std::uint32_t kNoOwner = Sharding::kUnknownOwner;
constexpr iproto::Seconds kSettlingPause{0.1};
// A page grows with the round trip, as only one can be under way.
constexpr iproto::Seconds kPageTime{0.001};
constexpr double kMostPageGrowth = 16;

// The first index that orders all the rows strictly, or else the primary one, which is a HASH.
const schema::Index& index_to_page(const schema::Space& space) {
  const auto found = std::ranges::find_if(space.indexes, [&](const schema::Index& index) {
    const auto always_there = [&](const schema::KeyPart& part) {
      return part.path.empty() && !space.fields[part.field].nullable;
    };
    return index.ordered && index.unique && !index.functional &&
           (&index == &space.primary() || std::ranges::all_of(index.parts, always_there));
  });
  return found == space.indexes.end() ? space.primary() : *found;
}

std::uint64_t natural_at(std::string_view tuple, std::uint32_t field) {
  if (base::take_token(tuple).number <= field) {
    return 0;
  }
  for (; field != 0; --field) {
    std::ignore = base::take_value(tuple);
  }
  const base::Token token = base::take_token(tuple);
  return token.kind == base::Token::Kind::natural ? token.number : 0;
}

// Pages by SELECT through one instance, or through the masters of a cluster side by side.
class SelectScanner final : public Scanner {
 public:
  // `bucket_count` is 0 for a plain instance.
  SelectScanner(iproto::Loop& loop, const Options& options, std::vector<Link> links,
                std::uint32_t bucket_count, std::string reason)
      : loop_(loop), options_(options), links_(std::move(links)), bucket_count_(bucket_count) {
    for (Link& link : links_) {
      spaces_.push_back(require_local_space(link.open(), options.space, options));
      check_readable(link, spaces_.back());
      if (sharded()) {
        bucket_spaces_.push_back(require_local_space(link.open(), "_bucket", options));
        check_readable(link, bucket_spaces_.back());
      }
    }
    description_.space = spaces_.front();
    if (sharded() && !make_sharded(description_.space)) {
      throw base::Error("the space has no bucket_id");
    }
    description_.route = sharded() ? "direct" : "box";
    description_.reason = std::move(reason);
  }

  void scan(const Visitor& visit) override {
    owners_ = await_owners();
    std::uint64_t strays = 0;
    std::uint64_t keys = 0;
    std::vector<std::string_view> owned;
    const bool whole = page(spaces_, [&](std::size_t link, Tuples tuples) {
      keys += hash_unordered_keys(link, tuples);
      owned.clear();
      std::ranges::copy_if(tuples, std::back_inserter(owned),
                           [&](std::string_view tuple) { return owns(link, tuple); });
      strays += tuples.size() - owned.size();
      return visit(owned);
    });
    if (find_owners() != owners_) {
      throw base::Error(
          "buckets moved during the scan, so rows may have been missed; run again once the "
          "cluster is balanced");
    }
    if (whole) {
      check_unordered_keys(keys);
    }
    if (strays != 0) {
      base::notice(fmt::format("left out {} on a storage that does not own the bucket",
                               base::counted(strays, "row")));
    }
  }

  void look_up(std::span<const std::string> keys, const Finder& found) override {
    if (owners_.empty()) {
      owners_ = await_owners();
    }
    for (std::size_t link = 0; link < links_.size(); ++link) {
      links_[link].open().ask_each(
          keys.size(),
          [&](std::size_t index) { return Request::select(spaces_[link].id, 0, keys[index]); },
          [&](std::size_t index, const iproto::Answer& answer) {
            if (answer.status.connection_failed()) {
              answer.checked();
            }
            if (const iproto::Node row = answer.data().at(0); row.is_array()) {
              if (const std::string tuple = repack(row); owns(link, tuple)) {
                found(index, tuple);
              }
            }
          });
    }
  }

  std::optional<std::uint64_t> estimate() override {
    std::uint64_t total = 0;
    for (Link& link : links_) {
      const iproto::Answer length = link.open().ask(
          Request::eval("return box.space[...]:len()", iproto::pack_array(options_.space)));
      if (!length.status.ok) {
        return std::nullopt;
      }
      total += length.data().at(0).object().via.u64;
    }
    return total;
  }

 private:
  [[nodiscard]] bool sharded() const { return bucket_count_ != 0; }

  static void check_readable(Link& link, const schema::Space& space) {
    link.open().ask(Request::select_after(space.id, 0, iproto::pack_array(), 0)).checked();
  }

  [[nodiscard]] bool owns(std::size_t link, std::string_view tuple) const {
    if (!sharded()) {
      return true;
    }
    const std::uint64_t bucket = natural_at(tuple, *description_.space.bucket_field);
    return bucket != 0 && bucket <= bucket_count_ && owners_[bucket - 1] == link;
  }

  bool page(const std::vector<schema::Space>& spaces,
            const std::function<bool(std::size_t, Tuples)>& visit) {
    Ranges ranges{.count = spaces.size(), .at_once = spaces.size()};
    ranges.page_rows *= static_cast<std::size_t>(
        std::clamp(links_.front().open().round_trip() / kPageTime, 1.0, kMostPageGrowth));
    ranges.link = [&](std::size_t link) -> Link& { return links_[link]; };
    ranges.request = [&](std::size_t link, std::string_view last, std::size_t limit,
                         std::string& payload) {
      return select_page(spaces[link], index_to_page(spaces[link]), last, limit, payload);
    };
    return page_through(loop_, ranges, visit);
  }

  // By bucket id, from 1. A bucket that two storages claim has no owner.
  Owners find_owners() {
    Owners owners(bucket_count_, kNoOwner);
    std::vector<bool> claimed(bucket_count_);
    std::vector<std::string_view> fields;
    page(bucket_spaces_, [&](std::size_t link, Tuples buckets) {
      for (const std::string_view bucket : buckets) {
        base::split_array(bucket, fields);
        const std::string_view status = fields.size() < 2 ? "" : base::first_token(fields[1]).data;
        const std::uint64_t place = natural_at(bucket, 0) - 1;
        // A bucket that is being sent stays whole on its old storage until it has arrived.
        if (place < bucket_count_ &&
            (status == "active" || status == "pinned" || status == "sending")) {
          owners[place] = claimed[place] ? kNoOwner : static_cast<std::uint32_t>(link);
          claimed[place] = true;
        }
      }
      return true;
    });
    return owners;
  }

  Owners await_owners() {
    for (const auto deadline = iproto::Clock::now() + options_.timeout;;) {
      Owners owners = find_owners();
      const auto orphan = std::ranges::find(owners, kNoOwner);
      if (orphan == owners.end()) {
        return owners;
      }
      if (iproto::Clock::now() > deadline) {
        throw base::Error(fmt::format("bucket {} has no single owner among the masters",
                                      orphan - owners.begin() + 1));
      }
      loop_.sleep(kSettlingPause);
    }
  }

  [[nodiscard]] std::uint64_t hash_unordered_keys(std::size_t link, Tuples tuples) {
    const schema::Index& index = index_to_page(spaces_[link]);
    std::uint64_t sum = 0;
    for (const std::string_view tuple : index.ordered ? Tuples() : tuples) {
      base::split_array(tuple, fields_);
      std::uint64_t hash = 0;
      for (const schema::KeyPart& part : index.parts) {
        hash = base::hash(key_part(part, fields_), hash);
      }
      sum += hash;
    }
    return sum;
  }

  // Inserts and deletes move other rows within a HASH index, so a second pass must agree.
  void check_unordered_keys(std::uint64_t keys) {
    if (std::ranges::all_of(spaces_,
                            [](const auto& space) { return index_to_page(space).ordered; })) {
      return;
    }
    page(spaces_, [&](std::size_t link, Tuples tuples) {
      keys -= hash_unordered_keys(link, tuples);
      return true;
    });
    if (keys != 0) {
      throw base::Error(fmt::format(
          "rows came or went in space {} during the scan, which its HASH index cannot follow; "
          "pause the writers, or add a unique TREE index",
          base::quoted(options_.space)));
    }
  }

  iproto::Loop& loop_;
  const Options& options_;
  std::vector<Link> links_;
  std::uint32_t bucket_count_;
  // As each link shows them, since ids may differ.
  std::vector<schema::Space> spaces_;
  std::vector<schema::Space> bucket_spaces_;
  Owners owners_;
  std::vector<std::string_view> fields_;
};

}  // namespace

std::unique_ptr<Scanner> open_box_scanner(iproto::Loop& loop, const Options& options, Link instance,
                                          std::string reason) {
  std::vector<Link> links;
  links.push_back(std::move(instance));
  return std::make_unique<SelectScanner>(loop, options, std::move(links), 0, std::move(reason));
}

std::vector<Link> link_masters(iproto::Loop& loop, const Options& options,
                               iproto::Connection& router) {
  std::vector<Link> masters;
  for (const ReplicaSet& replica_set : ask_replica_sets(router)) {
    const iproto::Address address = master_address(replica_set, options);
    auto master = connect(loop, address, options);
    const bool by_name = replica_set.instance_uuid.empty();
    const iproto::Answer info = by_name ? master->ask(Request::call("box.info")) : iproto::Answer();
    check_is_master_of(replica_set, *master,
                       by_name ? info.checked().data().at(0).get("name").text() : "");
    masters.emplace_back(loop, options, address, std::move(master));
  }
  if (masters.empty()) {
    throw base::Error("the router knows no replica set");
  }
  return masters;
}

std::unique_ptr<Scanner> open_direct_scanner(iproto::Loop& loop, const Options& options,
                                             std::vector<Link> masters,
                                             std::uint32_t bucket_count) {
  if (bucket_count == 0) {
    throw base::Error("this user cannot call vshard.router.bucket_count");
  }
  return std::make_unique<SelectScanner>(loop, options, std::move(masters), bucket_count,
                                         "this user may read the cluster's masters");
}

}  // namespace ttbulk::target
