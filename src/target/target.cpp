#include "ttbulk/target/target.hpp"

#include <algorithm>

#include "ttbulk/target/tuple.hpp"

namespace ttbulk::target {
namespace {

Verdict::Kind kind_of(const Trouble& trouble) {
  return trouble.effect == Trouble::Effect::not_written ? Verdict::Kind::not_written
                                                        : Verdict::Kind::unknown;
}

}  // namespace

void Outcome::add_error(std::size_t row, std::uint32_t code, std::string_view message) {
  if (code == iproto::code::kDuplicate || message.starts_with("Duplicate key exists")) {
    verdicts.push_back({row, Verdict::Kind::duplicate, std::string(message)});
  } else if (const auto condition = server_condition(code, message)) {
    verdicts.push_back({row, kind_of(*condition), {}});
    merge(trouble, *condition);
  } else {
    verdicts.push_back({row, Verdict::Kind::rejected, std::string(message)});
  }
}

void Outcome::fail(const Trouble& cause) {
  others = std::max(others, kind_of(cause));
  merge(trouble, cause);
}

void Outcome::compare(const schema::Space& space, std::string_view sent, iproto::Node stored) {
  const iproto::Document ours(sent);
  if (stored.is_array() && !same_tuple(space, ours.root(), stored)) {
    rewrites = std::max(rewrites, same_key(space, ours.root(), stored) ? base::Rewrites::fields
                                                                       : base::Rewrites::keys);
  }
}

base::KeyBlock Target::reserve_keys(std::uint64_t /*count*/,
                                    std::optional<std::int64_t> /*floor*/) {
  throw base::Error("this route cannot reserve keys");
}

}  // namespace ttbulk::target
