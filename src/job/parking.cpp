#include "job/parking.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <utility>

#include "ttbulk/target/tuple.hpp"

namespace ttbulk::job {
namespace {

using base::Row;

constexpr std::size_t kMemoryBytes = std::size_t{4} << 20U;

// A Row without its pointers. Its original bytes, tuple, reason and other keys follow it.
struct Parked {
  base::Position position;
  std::uint64_t digest;
  std::uint64_t key;
  std::uint32_t extra_lines;
  std::uint32_t bucket;
  std::size_t original_size;
  std::size_t tuple_size;
  std::size_t reason_size;
  std::size_t other_keys;
  Row::State state;
  bool unparsed;
  bool lacks_line_ending;
  bool own_bucket;
  bool deferred;
};

std::string_view cut(std::string_view& bytes, std::size_t count) {
  const std::string_view front = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return front;
}

void pack_row(base::Buffer& out, const Row& row, std::size_t other_keys) {
  const std::string_view reason = row.reason ? std::string_view(*row.reason) : "";
  const Parked parked{row.position,     row.digest,    row.key,
                      row.extra_lines,  row.bucket,    row.original.size(),
                      row.tuple.size(), reason.size(), row.other_keys == nullptr ? 0 : other_keys,
                      row.state,        row.unparsed,  row.lacks_line_ending,
                      row.own_bucket,   row.deferred};
  out.write(reinterpret_cast<const char*>(&parked), sizeof parked);
  out.append(row.original);
  out.append(row.tuple);
  out.append(reason);
  out.write(reinterpret_cast<const char*>(row.other_keys),
            parked.other_keys * sizeof(std::uint64_t));
}

// The chunk has room for whatever is added here, so earlier rows' views stay valid.
void unpack_row(std::string_view& bytes, batch::RowChunk& chunk) {
  Parked parked{};
  std::memcpy(&parked, cut(bytes, sizeof parked).data(), sizeof parked);
  Row& row = chunk.rows.emplace_back(Row{.position = parked.position,
                                         .digest = parked.digest,
                                         .key = parked.key,
                                         .extra_lines = parked.extra_lines,
                                         .bucket = parked.bucket,
                                         .state = parked.state,
                                         .unparsed = parked.unparsed,
                                         .lacks_line_ending = parked.lacks_line_ending,
                                         .own_bucket = parked.own_bucket,
                                         .deferred = parked.deferred});
  row.original = cut(bytes, parked.original_size);
  chunk.tuples.append(cut(bytes, parked.tuple_size));
  row.tuple = chunk.tuples.view().substr(chunk.tuples.size() - parked.tuple_size);
  row.reason = std::make_unique<std::string>(cut(bytes, parked.reason_size));
  row.other_keys = chunk.other_keys.data() + chunk.other_keys.size();
  for (std::size_t index = 0; index < parked.other_keys; ++index) {
    std::memcpy(&chunk.other_keys.emplace_back(), cut(bytes, sizeof(std::uint64_t)).data(),
                sizeof(std::uint64_t));
  }
}

}  // namespace

Parking::Parking(const target::Description& target, bool replace, std::filesystem::path directory)
    : space_(target.space), replace_(replace), directory_(std::move(directory)) {}

void Parking::park(const batch::RowChunk& chunk) {
  Lot lot{chunk.origin};
  const std::size_t other_keys = batch::Keyer::other_key_count(space_);
  for (const Row& row : chunk.rows) {
    if (replace_ && row.key != 0) {
      note_key(row);
    }
    if (row.state != Row::State::ignored) {
      pack_row(lot.bytes, row, other_keys);
    }
  }
  lot.size = lot.bytes.size();
  // An empty lot still gives a file its turn, so that its success and error files are rewritten.
  if (lot.size == 0 && !lots_.empty() && lots_.back().origin == lot.origin) {
    return;
  }
  if (bytes_in_memory_ + lot.size > kMemoryBytes) {
    spill(lot);
  }
  bytes_in_memory_ += lot.bytes.size();
  lots_.push_back(std::move(lot));
}

void Parking::note_key(const Row& row) {
  if (!row.settled()) {
    contested_by_.try_emplace(row.key, 0);
    overwritten_by_.try_emplace(target::primary_key(space_, row.tuple), 0);
  } else if (const auto rival = contested_by_.find(row.key);
             rival != contested_by_.end() && row.state == Row::State::ignored) {
    rival->second = row.position;
    if (const auto parked = overwritten_by_.find(target::primary_key(space_, row.tuple));
        parked != overwritten_by_.end()) {
      parked->second = row.position;
    }
  }
}

void Parking::spill(Lot& lot) {
  if (!file_) {
    file_ = base::nameless_file(directory_);
  }
  file_->write(lot.bytes.view());
  base::Buffer().swap(lot.bytes);
}

std::unique_ptr<batch::RowChunk> Parking::take() {
  if (lots_.empty()) {
    return nullptr;
  }
  if (file_ && !std::exchange(rewound_, true)) {
    ::lseek(file_->descriptor(), 0, SEEK_SET);
  }
  Lot lot = std::move(lots_.front());
  lots_.pop_front();
  while (const std::size_t missing = lot.size - lot.bytes.size()) {
    const std::size_t got = file_->read(lot.bytes.room(missing), missing);
    if (got == 0) {
      throw base::Error("the temporary file " + file_->name() + " was cut short");
    }
    lot.bytes.advance(got);
  }
  auto chunk = std::make_unique<batch::RowChunk>();
  chunk->origin = lot.origin;
  chunk->originals.swap(lot.bytes);
  chunk->tuples.room(lot.size);
  chunk->other_keys.reserve(lot.size / sizeof(Parked) * batch::Keyer::other_key_count(space_));
  for (std::string_view bytes = chunk->originals.view(); !bytes.empty();) {
    unpack_row(bytes, *chunk);
    Row& row = chunk->rows.back();
    if (replace_ && !row.settled() && contested_by_[row.key] > row.position) {
      row.contested = overwritten_by_[target::primary_key(space_, row.tuple)] < row.position;
      row.state = row.contested ? Row::State::in_doubt : Row::State::stored;
    }
  }
  if (keyer_) {
    keyer_->apply(*chunk);
  }
  return chunk;
}

}  // namespace ttbulk::job
