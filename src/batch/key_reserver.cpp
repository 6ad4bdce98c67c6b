#include "ttbulk/batch/key_reserver.hpp"

#include <algorithm>
#include <iterator>

#include "ttbulk/base/log.hpp"
#include "ttbulk/batch/keyer.hpp"
#include "ttbulk/target/tuple.hpp"

namespace ttbulk::batch {
namespace {

std::int64_t key_at(const base::KeyBlock& block, std::uint64_t offset) {
  return block.first_key + static_cast<std::int64_t>(offset) * block.step;
}

}  // namespace

KeyReserver::KeyReserver(target::Target& target, const std::vector<base::KeyBlock>& earlier)
    : target_(target), active_(target.description().can_reserve_keys) {
  for (const base::KeyBlock& block : earlier) {
    add(block);
  }
}

void KeyReserver::apply(RowChunk& chunk) {
  const auto number = target_.description().space.sequence_field;
  if (!number || (!active_ && blocks_.empty())) {
    return;
  }
  base::Buffer keyed;
  keyed.room(chunk.tuples.size() + chunk.rows.size() * target::kLongestInteger);
  for (base::Row& row : chunk.rows) {
    if (row.tuple.empty()) {
      continue;
    }
    const std::size_t start = keyed.size();
    const std::string_view field = target::field_of(row.tuple, *number);
    if (const auto key = field == base::kPackedNil ? key_for(row.position) : std::nullopt) {
      target::append_with_field(keyed, row.tuple, field, *key);
      row.reserved_key = true;
    } else {
      keyed.append(row.tuple);
      floor_ = std::max(floor_, iproto::Node(target::decode_field(field)).integer());
    }
    row.tuple = keyed.view().substr(start);
  }
  chunk.tuples.swap(keyed);
  const Options whole_input;
  Keyer(target_.description(), whole_input).apply(chunk);
}

void KeyReserver::reserve(RowChunk& chunk) {
  const auto number = target_.description().space.sequence_field;
  std::vector<base::Position> lines;
  for (const base::Row& row : chunk.rows) {
    if (number && row.state == base::Row::State::ready &&
        target::field_of(row.tuple, *number) == base::kPackedNil) {
      lines.push_back(row.position);
    }
  }
  if (lines.empty() || !active_) {
    return;
  }
  try {
    const base::KeyBlock keys = target_.reserve_keys(lines.size(), floor_);
    for (std::size_t index = 0; index < lines.size(); ++index) {
      add({lines[index], 1, key_at(keys, index), keys.step});
    }
  } catch (const iproto::RequestError& error) {
    if (error.code() != iproto::code::kAccessDenied) {
      throw;
    }
    base::detail(std::string("the server picks the keys: ") + error.what());
    active_ = false;
  }
  apply(chunk);
}

void KeyReserver::forget_before(base::Position line) {
  constexpr std::size_t kBlocksKept = 1000;
  while (blocks_.size() > kBlocksKept &&
         blocks_.begin()->first + blocks_.begin()->second.count <= line) {
    blocks_.erase(blocks_.begin());
  }
}

std::vector<base::KeyBlock> KeyReserver::blocks() const {
  std::vector<base::KeyBlock> blocks;
  blocks.reserve(blocks_.size());
  for (const auto& [line, block] : blocks_) {
    blocks.push_back(block);
  }
  return blocks;
}

std::optional<std::int64_t> KeyReserver::key_for(base::Position line) const {
  const auto after = blocks_.upper_bound(line);
  if (after == blocks_.begin()) {
    return std::nullopt;
  }
  const base::KeyBlock& block = std::prev(after)->second;
  const std::uint64_t offset = line - block.first_line;
  return offset < block.count ? std::optional(key_at(block, offset)) : std::nullopt;
}

void KeyReserver::add(const base::KeyBlock& block) {
  floor_ = std::max(floor_, std::optional(key_at(block, block.count - 1)));
  const auto after = blocks_.upper_bound(block.first_line);
  if (after != blocks_.begin()) {
    base::KeyBlock& before = std::prev(after)->second;
    if (before.first_line + before.count == block.first_line && before.step == block.step &&
        key_at(before, before.count) == block.first_key) {
      before.count += block.count;
      return;
    }
  }
  blocks_.emplace_hint(after, block.first_line, block);
}

}  // namespace ttbulk::batch
