#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "target/describe.hpp"
#include "target/scanners.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/base/unpacker.hpp"

namespace ttbulk::target {
namespace {

using iproto::Answer;
using iproto::Node;
using iproto::pack_array;
using iproto::pack_map;
using iproto::Packed;
using iproto::Request;

constexpr std::size_t kBucketsAtOnce = 8;
constexpr std::size_t kPageRows = 4096;
// A space with fewer rows shows all its buckets in one probe.
constexpr std::size_t kProbeRows = 1000;

[[noreturn]] void throw_crud_error(std::string_view message) {
  throw base::Error(fmt::format("crud cannot read the space: {}", message));
}

std::string_view rows_of_result(std::string_view data) {
  std::ignore = base::take_token(data);
  const std::string_view rows = base::value_under(base::take_value(data), "rows");
  if (rows == base::kPackedNil) {
    throw_crud_error(base::first_token(base::value_under(base::take_value(data), "err")).data);
  }
  return rows;
}

// Those that are listed, or else all from 1.
struct Buckets {
  std::size_t count = 0;
  std::vector<std::uint32_t> listed;

  std::uint32_t operator[](std::size_t place) const {
    return listed.empty() ? static_cast<std::uint32_t>(place + 1) : listed[place];
  }
};

// A select over the whole cluster also returns what storages hold without owning it. This one asks
// for each bucket by itself, which the router sends to the owner alone.
class CrudScanner final : public Scanner {
 public:
  CrudScanner(iproto::Loop& loop, const Options& options, Link link, const Router& router,
              std::string reason)
      : loop_(loop),
        name_(options.space),
        link_(std::move(link)),
        bucket_count_(router.bucket_count),
        timeout_(options.timeout.count() * kShareOfTimeout) {
    description_.space = require_crud_space(router, link_.open(), name_);
    if (!make_sharded(description_.space)) {
      throw base::Error(fmt::format("space {} has no bucket_id", base::quoted(name_)));
    }
    description_.route = "crud";
    description_.reason = std::move(reason);
  }

  void scan(const Visitor& visit) override {
    const Buckets buckets = find_buckets();
    Ranges ranges{.count = buckets.count, .at_once = kBucketsAtOnce, .page_rows = kPageRows};
    ranges.link = [&](std::size_t) -> Link& { return link_; };
    // A select trusts the router's map of buckets, whereas a get corrects it after a move.
    ranges.prelude = [&](std::size_t range, std::string& payload) {
      payload = pack_array(
          name_, Packed{some_key_},
          Packed{pack_map("mode", "write", "timeout", timeout_, "bucket_id", buckets[range])});
      return Request::call("crud.get", payload);
    };
    ranges.request = [&](std::size_t range, std::string_view last, std::size_t limit,
                         std::string& payload) {
      payload = pack_array(name_, Packed{condition("==", buckets[range])},
                           Packed{pack_map("mode", "write", "timeout", timeout_, "bucket_id",
                                           buckets[range], "first", limit, "batch_size", limit,
                                           "after", last.empty() ? iproto::kNil : Packed{last})});
      return Request::call("crud.select", payload);
    };
    ranges.rows_in = rows_of_result;
    page_through(loop_, ranges, [&](std::size_t, Tuples tuples) { return visit(tuples); });
  }

  void look_up(std::span<const std::string> keys, const Finder& found) override {
    const std::string settings = pack_map("mode", "write", "timeout", timeout_);
    std::string arguments;
    link_.open().ask_each(
        keys.size(),
        [&](std::size_t index) {
          arguments = pack_array(name_, Packed{keys[index]}, Packed{settings});
          return Request::call("crud.get", arguments);
        },
        [&](std::size_t index, const Answer& answer) {
          if (const Node row = answer.checked().data().at(0).get("rows").at(0); row.is_array()) {
            found(index, repack(row));
          }
        });
  }

  std::optional<std::uint64_t> estimate() override {
    return link_.open().ask(Request::call("crud.len", pack_array(name_))).data().at(0).integer();
  }

 private:
  static std::string condition(std::string_view relation, std::uint32_t bucket) {
    return pack_array(Packed{pack_array(relation, "bucket_id", bucket)});
  }

  // Those that may hold rows. The highest one stands in for a bucket count that is hidden.
  Buckets find_buckets() {
    const schema::Space& space = description_.space;
    const std::uint32_t most =
        bucket_count_ != 0 ? bucket_count_ : std::numeric_limits<std::uint32_t>::max();
    const Answer top = select_down_from(most, 1, iproto::kNil);
    if (const Node row = top.data().at(0).get("rows").at(0); row.is_array()) {
      some_key_ = key_in(space.primary(), repack(row));
    }
    const Answer probe = select_down_from(
        most, kProbeRows, Packed{pack_array(space.fields[*space.bucket_field].name)});
    std::vector<std::uint32_t> buckets;
    for (const Node& row : probe.data().at(0).get("rows").elements()) {
      buckets.push_back(static_cast<std::uint32_t>(row.at(0).integer().value_or(0)));
    }
    if (buckets.size() == kProbeRows) {
      return {buckets.front()};
    }
    std::erase(buckets, 0);
    buckets.erase(std::unique(buckets.begin(), buckets.end()), buckets.end());
    std::ranges::reverse(buckets);
    return {buckets.size(), buckets};
  }

  Answer select_down_from(std::uint32_t bucket, std::size_t rows, Packed fields) {
    Answer answer = link_.open().ask(Request::call(
        "crud.select", pack_array(name_, Packed{condition("<=", bucket)},
                                  Packed{pack_map("mode", "write", "timeout", timeout_, "first",
                                                  rows, "batch_size", rows, "fields", fields)})));
    if (!answer.checked().data().at(0).is_map()) {
      throw_crud_error(answer.data().at(1).get("err").text());
    }
    return answer;
  }

  iproto::Loop& loop_;
  const std::string& name_;
  Link link_;
  std::uint32_t bucket_count_;
  double timeout_;
  std::string some_key_ = pack_array();
};

}  // namespace

std::unique_ptr<Scanner> open_crud_scanner(iproto::Loop& loop, const Options& options, Link link,
                                           const Router& router, std::string reason) {
  return std::make_unique<CrudScanner>(loop, options, std::move(link), router, std::move(reason));
}

}  // namespace ttbulk::target
