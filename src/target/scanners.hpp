#pragma once

#include <memory>
#include <string>
#include <vector>

#include "target/pager.hpp"
#include "target/router.hpp"

namespace ttbulk::target {

[[nodiscard]] std::unique_ptr<Scanner> open_box_scanner(iproto::Loop& loop, const Options& options,
                                                        Link instance, std::string reason);

// Both throw a base::Error that says why the masters cannot be read from here.
[[nodiscard]] std::vector<Link> link_masters(iproto::Loop& loop, const Options& options,
                                             iproto::Connection& router);
[[nodiscard]] std::unique_ptr<Scanner> open_direct_scanner(iproto::Loop& loop,
                                                           const Options& options,
                                                           std::vector<Link> masters,
                                                           std::uint32_t bucket_count);

[[nodiscard]] std::unique_ptr<Scanner> open_crud_scanner(iproto::Loop& loop, const Options& options,
                                                         Link link, const Router& router,
                                                         std::string reason);

}  // namespace ttbulk::target
