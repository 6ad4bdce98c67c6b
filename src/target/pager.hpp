#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "ttbulk/target/scanner.hpp"

namespace ttbulk::target {

// A connection to one instance, which is made again if it breaks.
class Link {
 public:
  Link(iproto::Loop& loop, const Options& options, iproto::Address address,
       std::unique_ptr<iproto::Connection> connection);

  // Throws if the instance is gone, or another one answers in its place.
  [[nodiscard]] iproto::Connection& open();

 private:
  iproto::Loop* loop_;
  const Options* options_;
  iproto::Address address_;
  std::unique_ptr<iproto::Connection> connection_;
};

// Several runs of rows, each read in order: a page starts after the last row of the one before.
struct Ranges {
  std::size_t count = 1;
  std::size_t at_once = 1;
  // Above this a page holds the server's only transaction thread for too long.
  std::size_t page_rows = 1000;
  std::function<Link&(std::size_t range)> link;
  // `last` is empty for the first page. The request's payload goes into `payload`.
  std::function<iproto::Request(std::size_t range, std::string_view last, std::size_t limit,
                                std::string& payload)>
      request;
  // If set, this is sent and answered before a range's first page.
  std::function<iproto::Request(std::size_t range, std::string& payload)> prelude;
  // The array of rows in a reply's data; by default the data itself. May throw.
  std::function<std::string_view(std::string_view data)> rows_in;
};

// Asks for each next page before it visits the present one. False if `visit` ended it.
bool page_through(iproto::Loop& loop, const Ranges& ranges,
                  const std::function<bool(std::size_t range, Tuples)>& visit);

// A page of an index, for Ranges::request.
[[nodiscard]] iproto::Request select_page(const schema::Space& space, const schema::Index& index,
                                          std::string_view last, std::size_t limit,
                                          std::string& payload);

// An answer's rows or values as msgpack again.
[[nodiscard]] std::string repack(iproto::Node node);

}  // namespace ttbulk::target
