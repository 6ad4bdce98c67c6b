#include "ttbulk/batch/keyer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>

#include "ttbulk/base/hash.hpp"
#include "ttbulk/target/tuple.hpp"

namespace ttbulk::batch {
namespace {

using base::Row;

constexpr std::string_view kNegativeZero{"\xcb\x80\0\0\0\0\0\0\0", 9};

std::uint64_t hash_number(double number, std::uint64_t seed) {
  return base::hash({}, seed + std::bit_cast<std::uint64_t>(number + 0.0));
}

// Values that an index takes for one key, such as 1, 1.0 and 1.00, get one hash.
std::uint64_t hash_part(schema::Type type, std::string_view field, std::uint64_t seed) {
  using enum schema::Type;
  if (type == unsigned_integer || type == integer || type == string || type == uuid) {
    return base::hash(field, seed);
  }
  const msgpack::object value = target::decode_field(field);
  switch (value.type) {
    case msgpack::type::POSITIVE_INTEGER:
      return hash_number(static_cast<double>(value.via.u64), seed);
    case msgpack::type::NEGATIVE_INTEGER:
      return hash_number(static_cast<double>(value.via.i64), seed);
    case msgpack::type::FLOAT32:
    case msgpack::type::FLOAT64:
      return hash_number(value.via.f64, seed);
    case msgpack::type::EXT: {
      const std::string_view data(value.via.ext.data(), value.via.ext.size);
      if (value.via.ext.type() == target::kDecimal) {
        return hash_number(std::strtod(target::decimal_text(data).c_str(), nullptr), seed);
      }
      // Whole seconds: the zone is no part of a datetime key.
      return base::hash(value.via.ext.type() == target::kDatetime ? data.substr(0, 8) : data, seed);
    }
    default:
      return base::hash(field, seed);
  }
}

// The bits of a float rise with its value, and keep small integers apart.
std::uint32_t locality_of(std::string_view field) {
  const msgpack::object value = target::decode_field(field);
  return value.type == msgpack::type::POSITIVE_INTEGER
             ? std::bit_cast<std::uint32_t>(static_cast<float>(value.via.u64) + 1)
             : 0;
}

// Neighbouring buckets share a storage, so a router fed in their order would keep only one busy.
std::uint32_t scattered(std::uint32_t bucket) {
  constexpr std::uint32_t kGoldenRatio = 0x9e3779b9;
  return bucket * kGoldenRatio;
}

}  // namespace

Keyer::Keyer(const target::Description& target, const Options& options, bool hash_keys)
    : target_(target),
      space_(target.space),
      options_(options),
      hash_keys_(hash_keys || options.part.count > 1) {
  std::size_t needed = 0;
  const auto need = [&](std::uint32_t field) { needed = std::max<std::size_t>(needed, field + 1); };
  for (const schema::Index& index : space_.indexes) {
    if (!index.unique || !hash_keys_) {
      continue;
    }
    if (&index != &space_.primary()) {
      other_indexes_.push_back(&index);
    }
    for (const schema::KeyPart& part : index.parts) {
      need(part.field);
    }
  }
  if (target.sharding && space_.bucket_field) {
    need(*space_.bucket_field);
    std::ranges::for_each(target.sharding->key_fields, need);
  }
  for (std::uint32_t field = 0; target.through_lua && field < space_.fields.size(); ++field) {
    if (space_.fields[field].type == schema::Type::double_float) {
      lua_doubles_.push_back(field);
      need(field);
    }
  }
  if (hash_keys && !target.sharding) {
    locality_field_ = locality_field(target);
  }
  if (locality_field_) {
    need(*locality_field_);
  }
  fields_.resize(needed);
}

bool Keyer::compares_keys(const schema::Space& space) {
  const auto plain = [](const schema::KeyPart& part) {
    return !part.collated && part.path.empty();
  };
  return std::ranges::all_of(space.indexes, [&](const schema::Index& index) {
    return !index.unique || (!index.functional && std::ranges::all_of(index.parts, plain));
  });
}

std::size_t Keyer::other_key_count(const schema::Space& space) {
  return static_cast<std::size_t>(std::ranges::count(space.indexes, true, &schema::Index::unique)) -
         1;
}

std::optional<std::uint32_t> Keyer::locality_field(const target::Description& target) {
  const schema::Space& space = target.space;
  if (target.sharding) {
    return target.sharding->function || !target.through_lua ? space.bucket_field : std::nullopt;
  }
  for (const schema::Index& index : space.indexes) {
    if (!index.unique && !index.functional && !index.parts.empty() && !space.vinyl &&
        !space.sequence_field) {
      const std::uint32_t field = index.parts.front().field;
      if (space.fields[field].type == schema::Type::unsigned_integer ||
          space.fields[field].type == schema::Type::integer) {
        return field;
      }
    }
  }
  return std::nullopt;
}

void Keyer::apply(RowChunk& chunk) {
  if (fields_.empty() && !hash_keys_) {
    return;
  }
  // Room for everything at once, so that the views stay valid.
  placed_.clear();
  if (target_.sharding) {
    placed_.room(chunk.tuples.size() + chunk.rows.size() * target::kLongestInteger);
  }
  chunk.other_keys.clear();
  chunk.other_keys.reserve(chunk.rows.size() * other_indexes_.size());

  for (Row& row : chunk.rows) {
    if (!row.tuple.empty()) {
      target::split_fields(row.tuple, fields_);
      if (hash_keys_) {
        row.key = hash_key(space_.primary());
        row.other_keys = chunk.other_keys.data() + chunk.other_keys.size();
        for (const schema::Index* index : other_indexes_) {
          chunk.other_keys.push_back(hash_key(*index));
        }
      }
      check_for_lua(row);
      if (target_.sharding) {
        place(row);
        row.locality = target_.through_lua ? scattered(row.bucket) : row.bucket;
      } else if (locality_field_) {
        row.locality = locality_of(fields_[*locality_field_]);
      }
    }
    if (options_.part.count > 1) {
      leave_to_other_parts(row);
    }
  }
  if (target_.sharding) {
    chunk.tuples.swap(placed_);
  }
}

// Parts that cannot be compared here are left out, which only makes more keys look equal.
std::uint64_t Keyer::hash_key(const schema::Index& index) const {
  auto hash = static_cast<std::uint64_t>(&index - space_.indexes.data());
  for (const schema::KeyPart& part : index.parts) {
    if (index.functional || part.field == space_.bucket_field) {
      continue;
    }
    if (fields_[part.field] == base::kPackedNil) {
      return 0;
    }
    if (!part.collated && part.path.empty()) {
      hash = hash_part(space_.fields[part.field].type, fields_[part.field], hash);
    }
  }
  return std::max<std::uint64_t>(hash, 1);
}

void Keyer::check_for_lua(Row& row) const {
  for (const std::uint32_t field : lua_doubles_) {
    if (fields_[field] == kNegativeZero && !row.settled()) {
      row.reject(
          fmt::format("{}: crud's Lua drops the sign of -0, and --route=direct stores it as it is",
                      space_.describe_field(field)));
    }
  }
}

void Keyer::place(Row& row) {
  const std::size_t start = placed_.size();
  const std::string_view given = fields_[*space_.bucket_field];
  const bool trusted = given != base::kPackedNil && options_.given_buckets == GivenBuckets::keep;
  const std::uint32_t computed = compute_bucket();
  if (given == base::kPackedNil && computed != 0) {
    row.bucket = computed;
    target::append_with_field(placed_, row.tuple, given, computed);
  } else {
    placed_.append(row.tuple);
  }
  row.tuple = placed_.view().substr(start);
  if (row.settled()) {
    return;
  }
  if (given == base::kPackedNil) {
    if (computed == 0 && !target_.through_lua) {
      row.reject(
          target_.sharding->function
              ? "only a router can hash this sharding key: use --route=crud"
              : "no bucket_id: put it in the input, or give --sharding-key and --sharding-func");
    }
    return;
  }
  const std::int64_t bucket = iproto::Node(target::decode_field(given)).integer().value_or(0);
  const std::uint32_t count = target_.sharding->bucket_count;
  if (bucket < 1 || bucket > (count == 0 ? std::numeric_limits<std::uint32_t>::max() : count)) {
    row.reject(fmt::format("bucket_id is out of range{}; --bucket-id=compute ignores the input's",
                           count == 0 ? "" : fmt::format(": expected 1 to {}", count)));
    return;
  }
  row.bucket = static_cast<std::uint32_t>(bucket);
  row.own_bucket = row.bucket != computed;
  if (row.own_bucket && computed != 0 && !trusted) {
    check_given_bucket(row, computed);
  }
}

// 0 where it cannot be computed here.
std::uint32_t Keyer::compute_bucket() {
  const target::Sharding& sharding = *target_.sharding;
  if (!sharding.function) {
    return 0;
  }
  sharding_key_.clear();
  for (const std::uint32_t field : sharding.key_fields) {
    sharding_key_.push_back(field == space_.bucket_field ? base::kPackedNil : fields_[field]);
  }
  const auto checksum = target::key_checksum(*sharding.function, sharding_key_);
  return checksum ? *checksum % sharding.bucket_count + 1 : 0;
}

void Keyer::check_given_bucket(Row& row, std::uint32_t computed) const {
  const std::vector<std::uint32_t>& owners = target_.sharding->owners;
  if (!owners.empty() && owners[row.bucket] != owners[computed] &&
      std::max(owners[row.bucket], owners[computed]) != target::Sharding::kUnknownOwner) {
    row.reject(
        fmt::format("bucket_id {} is on another replica set than the key's bucket, {}, so crud.get "
                    "would miss the row; "
                    "give --bucket-id=compute or --bucket-id=keep",
                    row.bucket, computed));
  }
}

void Keyer::leave_to_other_parts(Row& row) const {
  const std::uint64_t lot =
      row.key != 0 && !by_line_ ? row.key >> 32U : base::line_of(row.position);
  if (row.state != Row::State::ignored && lot % options_.part.count + 1 != options_.part.number) {
    // Once mended, a bad line may belong to any part, so all of them come back to it.
    row.deferred = row.state == Row::State::rejected;
    row.state = Row::State::skipped;
  }
}

}  // namespace ttbulk::batch
