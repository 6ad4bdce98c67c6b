#include "io/http/client.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "ttbulk/base/log.hpp"
#include "ttbulk/io/url.hpp"

namespace ttbulk::io {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::array kPassingStatuses{408, 429, 500, 502, 503, 504};
constexpr std::chrono::milliseconds kStopCheckInterval{10};

}  // namespace

std::unique_ptr<Exchange> Client::send(const Request& request) const {
  auto exchange = std::make_unique<Exchange>(request, remote_, stopping_);
  exchange->await_head();
  if (std::ranges::contains(kPassingStatuses, exchange->status())) {
    throw Broken(exchange->status_text(), true);
  }
  return exchange;
}

void Client::fail(std::string_view reason) const {
  throw TransferError(fmt::format("cannot {}: {}", task_, reason));
}

void Client::back_off(const Broken& trouble, unsigned earlier_failures) const {
  const Patience& patience = remote_.patience;
  if (!trouble.may_pass() || patience.retries == 0) {
    fail(trouble.what());
  }
  if (earlier_failures >= patience.retries) {
    fail(fmt::format("{}; gave up after {} tries", trouble.what(), earlier_failures + 1));
  }
  const std::chrono::duration<double> pause(
      std::min(std::ldexp(patience.first_wait.count(), static_cast<int>(earlier_failures)),
               patience.longest_wait.count()));
  base::notice(fmt::format("cannot {}: {}; retry {} of {} in {:g} s", task_, trouble.what(),
                           earlier_failures + 1, patience.retries, pause.count()));
  for (const auto end = Clock::now() + pause; Clock::now() < end;) {
    if (stopping_ && stopping_()) {
      throw base::Interrupted();
    }
    std::this_thread::sleep_for(kStopCheckInterval);
  }
}

}  // namespace ttbulk::io
