#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ttbulk/target/target.hpp"

namespace ttbulk::target {

// Well-formed msgpack arrays, valid during the call that is given them.
using Tuples = std::span<const std::string_view>;

// A space, and one way to read it. It needs no right to write or to EVAL.
class Scanner {
 public:
  // Returns whether to go on.
  using Visitor = std::function<bool(Tuples)>;
  // Given the number of a key, and the tuple that is stored under it.
  using Finder = std::function<void(std::size_t, std::string_view)>;

  virtual ~Scanner() = default;

  // Only the space, the route and its reason are filled in.
  [[nodiscard]] const Description& description() const { return description_; }

  // Visits each row that stays in the space meanwhile once, a page at a time. Throws base::Error
  // where it cannot vouch for that, which may be after the last page.
  virtual void scan(const Visitor& visit) = 0;

  // Lets the primary index say which rows have these keys, as only it knows its collations.
  virtual void look_up(std::span<const std::string> keys, const Finder& found) = 0;

  // About how many rows there are, if this user may ask.
  [[nodiscard]] virtual std::optional<std::uint64_t> estimate() = 0;

 protected:
  Description description_;
};

// Connects and picks the route. `options` must outlive the scanner.
[[nodiscard]] std::unique_ptr<Scanner> open_scanner(iproto::Loop& loop, const Options& options);

// The spaces that this user sees, sorted, without those of the system and of modules.
[[nodiscard]] std::vector<std::string> list_spaces(iproto::Loop& loop, const Options& options);

// The msgpack of one part of a key, out of a tuple's fields; nil if they lack it.
[[nodiscard]] std::string_view key_part(const schema::KeyPart& part, Tuples fields);
// A tuple's key in an index, as a msgpack array.
[[nodiscard]] std::string key_in(const schema::Index& index, std::string_view tuple);

}  // namespace ttbulk::target
