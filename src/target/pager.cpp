#include "target/pager.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "target/instance.hpp"
#include "ttbulk/base/log.hpp"
#include "ttbulk/base/unpacker.hpp"

namespace ttbulk::target {
namespace {

// A request limits rows, not bytes, so pages start small and grow while they stay under this.
constexpr std::size_t kPageBytes = std::size_t{2} << 20U;
constexpr std::size_t kFirstRows = 8;
constexpr std::size_t kGrowth = 8;
constexpr std::uint64_t kDataKey = 0x30;

struct Page {
  std::size_t range = 0;
  std::string after;
  std::size_t limit = 0;
  bool prelude = false;
  bool repeated = false;
  iproto::Reply status;
  std::string body;
};

class Pager {
 public:
  Pager(iproto::Loop& loop, const Ranges& ranges) : loop_(loop), ranges_(ranges) {}

  bool run(const std::function<bool(std::size_t, Tuples)>& visit) {
    while (started_ < std::min(ranges_.count, ranges_.at_once)) {
      start_next_range();
    }
    while (under_way_ != 0) {
      if (loop_.interrupted()) {
        throw base::Interrupted();
      }
      loop_.wait_until([&] { return !arrived_->empty(); });
      Page page = std::move(arrived_->front());
      arrived_->pop_front();
      --under_way_;
      // A visitor that is held up, as by a slow pipe, also lets a request time out.
      if (page.status.connection_failed() && !std::exchange(page.repeated, true)) {
        base::detail(page.status.message);
        send(std::move(page));
      } else if (page.prelude) {
        send({.range = page.range});
      } else if (split(page); !tuples_.empty() && !visit(page.range, tuples_)) {
        return false;
      }
    }
    return true;
  }

 private:
  void start_next_range() {
    if (started_ < ranges_.count) {
      send({.range = started_++, .prelude = ranges_.prelude != nullptr});
    }
  }

  void send(Page page) {
    page.limit = limit_;
    const iproto::Request request = page.prelude
                                        ? ranges_.prelude(page.range, payload_)
                                        : ranges_.request(page.range, page.after, limit_, payload_);
    iproto::Connection& connection = ranges_.link(page.range).open();
    connection.send(request, [arrived = arrived_, page](const iproto::Reply& reply) mutable {
      page.status = reply;
      page.body = reply.body;
      arrived->push_back(std::move(page));
    });
    ++under_way_;
  }

  // Fills `tuples_`, and asks for what follows them.
  void split(const Page& page) {
    if (!page.status.ok) {
      throw iproto::RequestError(page.status.code, page.status.message);
    }
    std::string_view rows = page.body;
    if (base::take_token(rows).kind != base::Token::Kind::map ||
        base::take_token(rows).number != kDataKey) {
      throw iproto::Malformed();
    }
    rows = ranges_.rows_in ? ranges_.rows_in(rows) : rows;
    const base::Token head = base::take_token(rows);
    if (head.kind != base::Token::Kind::array || head.number > page.limit) {
      throw iproto::Malformed();
    }
    tuples_.resize(head.number);
    for (std::string_view& tuple : tuples_) {
      tuple = base::take_value(rows);
      if (base::first_token(tuple).kind != base::Token::Kind::array) {
        throw iproto::Malformed();
      }
    }
    if (!tuples_.empty()) {
      const std::size_t fitting = kPageBytes * tuples_.size() / page.body.size();
      limit_ = std::clamp<std::size_t>(std::min(fitting, limit_ * kGrowth), 1, ranges_.page_rows);
    }
    if (tuples_.size() == page.limit) {
      send({.range = page.range, .after = std::string(tuples_.back())});
    } else {
      start_next_range();
    }
  }

  iproto::Loop& loop_;
  const Ranges& ranges_;
  // Replies may still come once the pager is gone.
  std::shared_ptr<std::deque<Page>> arrived_ = std::make_shared<std::deque<Page>>();
  std::size_t started_ = 0;
  std::size_t under_way_ = 0;
  std::size_t limit_ = kFirstRows;
  std::string payload_;
  std::vector<std::string_view> tuples_;
};

}  // namespace

Link::Link(iproto::Loop& loop, const Options& options, iproto::Address address,
           std::unique_ptr<iproto::Connection> connection)
    : loop_(&loop),
      options_(&options),
      address_(std::move(address)),
      connection_(std::move(connection)) {}

iproto::Connection& Link::open() {
  if (!connection_->is_open()) {
    auto fresh = connect(*loop_, address_, *options_);
    if (fresh->greeting().instance_uuid != connection_->greeting().instance_uuid) {
      throw base::Error(fmt::format("another instance now answers at {}", fresh->name()));
    }
    connection_ = std::move(fresh);
  }
  return *connection_;
}

bool page_through(iproto::Loop& loop, const Ranges& ranges,
                  const std::function<bool(std::size_t, Tuples)>& visit) {
  return Pager(loop, ranges).run(visit);
}

iproto::Request select_page(const schema::Space& space, const schema::Index& index,
                            std::string_view last, std::size_t limit, std::string& payload) {
  payload = last.empty() ? iproto::pack_array() : key_in(index, last);
  return iproto::Request::select_after(space.id, index.id, payload, limit);
}

std::string repack(iproto::Node node) {
  base::Buffer bytes;
  base::Packer packer(bytes);
  packer.pack(node.object());
  return std::string(bytes.view());
}

}  // namespace ttbulk::target
