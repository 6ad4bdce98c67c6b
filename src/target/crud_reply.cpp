#include "target/crud_reply.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "ttbulk/target/tuple.hpp"

namespace ttbulk::target {
namespace {

using iproto::Node;

// The storage's own words, without what the router wrapped them in.
std::string_view cause_of(Node error) {
  constexpr std::string_view kWrapper = "Function returned an error: ";
  std::string_view text = error.is_map() ? error.get("err").text() : error.text();
  if (const auto at = text.find(kWrapper); at != std::string_view::npos) {
    text.remove_prefix(at + kWrapper.size());
  }
  return text;
}

// crud names a failed row only by its content, as it came out of Lua.
class RowFinder {
 public:
  RowFinder(const schema::Space& space, Rows rows) : space_(space) {
    base::Buffer all;
    base::Packer(all).pack_array(static_cast<std::uint32_t>(rows.size()));
    for (const base::Row* row : rows) {
      all.append(row->tuple);
    }
    tuples_.parse(all.view());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      by_key_[loose_key_hash(space, tuples_.root().at(row))].push_back(row);
    }
  }

  // Of identical rows the first is the one that gets stored, so errors go to the last.
  std::optional<std::size_t> take(Node tuple) {
    std::vector<std::size_t>& rows = by_key_[loose_key_hash(space_, tuple)];
    const auto found = std::find_if(rows.rbegin(), rows.rend(), [&](std::size_t row) {
      return same_tuple(space_, tuples_.root().at(row), tuple);
    });
    if (found == rows.rend()) {
      return std::nullopt;
    }
    const std::size_t row = *found;
    rows.erase(std::next(found).base());
    return row;
  }

 private:
  const schema::Space& space_;
  iproto::Document tuples_;
  std::unordered_map<std::uint64_t, std::vector<std::size_t>> by_key_;
};

void add_row_error(Outcome& outcome, std::size_t row, Node error) {
  const std::string_view cause = cause_of(error);
  if (cause.ends_with("Operation with tuple was rollback")) {
    outcome.verdicts.push_back({row, Verdict::Kind::undone, {}});
  } else if (error.get("class_name").text() == "ShardingHashMismatchError") {
    outcome.verdicts.push_back({row, Verdict::Kind::not_written, {}});
    merge(outcome.trouble, {.message = std::string(cause)});
  } else {
    outcome.add_error(row, 0, cause);
    if (cause.starts_with("Tuple field") &&
        (cause.contains("expected double") || cause.contains("expected float") ||
         cause.contains("expected varbinary"))) {
      outcome.verdicts.back().reason +=
          "; crud's Lua changes this value on the way, and --route=direct stores it as it is";
    }
  }
}

// One bucket id out of range fails the whole call, and only the message says which.
bool reject_unknown_bucket(Outcome& outcome, const Description& description, Rows rows,
                           std::string_view cause) {
  if (description.sharding && description.sharding->bucket_count != 0) {
    return false;
  }
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (rows[row]->own_bucket &&
        cause.contains(fmt::format("for bucket_id {}:", rows[row]->bucket))) {
      outcome.verdicts.push_back(
          {row, Verdict::Kind::rejected,
           fmt::format("no replica set has bucket_id {}; --bucket-id=compute ignores the input's",
                       rows[row]->bucket)});
    }
  }
  return !outcome.verdicts.empty();
}

// Rows that were undone for the server's condition are no more at fault than the one that hit it.
void spare_undone_rows(Outcome& outcome) {
  for (Verdict& verdict : outcome.verdicts) {
    if (verdict.kind == Verdict::Kind::undone) {
      verdict.kind = Verdict::Kind::not_written;
    }
  }
}

}  // namespace

Trouble crud_trouble(Node error) {
  const std::string_view cause = cause_of(error);
  Trouble trouble{Trouble::Remedy::retry, Trouble::Effect::unknown,
                  std::string(cause.substr(0, cause.find('\n')))};
  if (const auto condition = server_condition(0, trouble.message)) {
    trouble = *condition;
  } else if (cause.contains("is denied for user") || cause.contains("doesn't exist")) {
    trouble.remedy = Trouble::Remedy::stop;
  } else if (cause.contains("is not defined")) {
    trouble.remedy = Trouble::Remedy::retry_if_started;
  }
  if (error.get("class_name").text() == "SplitTuplesError") {
    trouble.effect = Trouble::Effect::not_written;
  } else if (cause.contains("Timeout exceeded") || cause.contains("timed out")) {
    trouble.effect = Trouble::Effect::may_still_land;
  } else {
    // Whatever stopped one replica set, the others may have written their shares.
    trouble.effect = std::max(trouble.effect, Trouble::Effect::unknown);
  }
  return trouble;
}

Outcome read_crud_reply(const Description& description, Rows rows, const iproto::Reply& reply) {
  Outcome outcome;
  if (!reply.ok) {
    outcome.fail(request_trouble(reply.code, reply.message));
    return outcome;
  }
  const iproto::Answer answer(reply);
  const Node errors = answer.data().at(1);
  if (!answer.data().is_array() || !(errors.is_nil() || errors.is_array())) {
    throw iproto::Malformed();
  }
  const Node echoed = answer.data().at(0).get("rows");
  if (errors.is_nil() && echoed.size() == 0) {
    return outcome;
  }
  RowFinder finder(description.space, rows);
  for (const Node& error : errors.elements()) {
    const Node tuple = error.get("operation_data");
    if (const auto row = tuple.is_array() ? finder.take(tuple) : std::nullopt) {
      add_row_error(outcome, *row, error);
    } else {
      outcome.fail(crud_trouble(error));
      if (outcome.others == Verdict::Kind::not_written &&
          reject_unknown_bucket(outcome, description, rows, cause_of(error))) {
        break;
      }
    }
  }
  if (outcome.trouble) {
    spare_undone_rows(outcome);
  }
  for (const Node& tuple : echoed.elements()) {
    if (!finder.take(tuple)) {
      const bool known_key = std::ranges::any_of(rows, [&](const base::Row* row) {
        return same_key(description.space, iproto::Document(row->tuple).root(), tuple);
      });
      outcome.rewrites = known_key ? base::Rewrites::fields : base::Rewrites::keys;
      break;
    }
  }
  return outcome;
}

}  // namespace ttbulk::target
