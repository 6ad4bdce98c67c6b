#include "job/spill.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <filesystem>

#include "ttbulk/base/error.hpp"

namespace ttbulk::job {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{16} << 10U;
// A larger part is dealt out again before it is joined.
constexpr std::uint64_t kTableBytes = std::uint64_t{8} << 20U;
// Beyond this a part is large only because a few keys repeat, and those take no room in a table.
constexpr unsigned kLastLevel = 2;

struct Head {
  std::uint64_t hash;
  base::Position position;
  std::uint32_t key_size;
  std::uint32_t tuple_size;
};

std::size_t size_of(const Keyed& row) { return sizeof(Head) + row.key.size() + row.tuple.size(); }

void write_row(const Keyed& row, char* at) {
  const Head head{row.hash, row.position, static_cast<std::uint32_t>(row.key.size()),
                  static_cast<std::uint32_t>(row.tuple.size())};
  std::memcpy(at, &head, sizeof head);
  std::ranges::copy(row.tuple, std::ranges::copy(row.key, at + sizeof head).out);
}

std::size_t append_row(const Keyed& row, base::Buffer& out) {
  const std::size_t offset = out.size();
  write_row(row, out.room(size_of(row)));
  out.advance(size_of(row));
  return offset;
}

Keyed row_at(const char* at) {
  Head head{};
  std::memcpy(&head, at, sizeof head);
  at += sizeof head;
  return {head.hash, head.position, {at, head.key_size}, {at + head.key_size, head.tuple_size}};
}

void visit_rows(std::string_view bytes, const std::function<void(const Keyed&)>& visit) {
  while (!bytes.empty()) {
    const Keyed row = row_at(bytes.data());
    visit(row);
    bytes.remove_prefix(size_of(row));
  }
}

// The rows of one part, by key.
class Table {
 public:
  struct Slot {
    std::size_t offset = 0;
    // The room at `offset`; 0 in a free slot.
    std::size_t room = 0;
    std::uint64_t unpaired = 0;
  };

  void clear(std::size_t bytes) {
    rows_.clear();
    rows_.room(bytes);
    used_ = 0;
    std::ranges::fill(slots_, Slot());
  }

  const Slot& add(const Keyed& row, Repeats repeats) {
    if (4 * used_ >= 3 * slots_.size()) {
      grow();
    }
    Slot& slot = find(row);
    if (slot.room == 0) {
      slot = {append_row(row, rows_), size_of(row), 1};
      ++used_;
    } else if (repeats == Repeats::all) {
      ++slot.unpaired;
    } else if ((row.position > at(slot).position) == (repeats == Repeats::last)) {
      if (size_of(row) > slot.room) {
        slot = {append_row(row, rows_), size_of(row), 1};
      } else {
        write_row(row, rows_.data() + slot.offset);
      }
    }
    return slot;
  }

  // The key's slot, or a free one.
  Slot& find(const Keyed& row) {
    for (std::size_t place = row.hash;; ++place) {
      Slot& slot = slots_[place & (slots_.size() - 1)];
      if (slot.room == 0 || (at(slot).hash == row.hash && at(slot).key == row.key)) {
        return slot;
      }
    }
  }

  [[nodiscard]] Keyed at(const Slot& slot) const { return row_at(rows_.data() + slot.offset); }
  [[nodiscard]] const std::vector<Slot>& slots() const { return slots_; }

 private:
  void grow() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.room != 0) {
        find(at(slot)) = slot;
      }
    }
  }

  base::Buffer rows_;
  std::vector<Slot> slots_{16};
  std::size_t used_ = 0;
};

Spill deal_again(Spill& spill, std::size_t part) {
  Spill finer(spill.level() + 1);
  spill.read(part, [&](const Keyed& row) { finer.add(row); });
  finer.seal();
  return finer;
}

}  // namespace

void Spill::add(const Keyed& row) {
  const std::size_t number = std::rotl(row.hash, static_cast<int>(8 * (level_ + 1))) % kParts;
  Part& part = parts_[number];
  const std::size_t size = size_of(row);
  part.bytes += size;
  ++rows_;
  if (part.used + size > kBlockBytes) {
    flush_tail(number);
  }
  if (size > kBlockBytes) {
    block_.clear();
    append_row(row, block_);
    write_block(number, block_.view());
  } else {
    write_row(row, tail_of(number) + part.used);
    part.used += size;
  }
}

void Spill::seal() {
  if (file_) {
    for (std::size_t part = 0; part < kParts; ++part) {
      flush_tail(part);
    }
    base::Buffer().swap(tails_);
  }
}

char* Spill::tail_of(std::size_t part) {
  return tails_.room(kParts * kBlockBytes) + part * kBlockBytes;
}

void Spill::flush_tail(std::size_t part) {
  if (parts_[part].used != 0) {
    write_block(part, {tail_of(part), std::exchange(parts_[part].used, 0)});
  }
}

void Spill::write_block(std::size_t part, std::string_view bytes) {
  try {
    if (!file_) {
      file_ = base::nameless_file(std::filesystem::temp_directory_path());
    }
    file_->write(bytes);
  } catch (const std::runtime_error& error) {
    throw base::Error(std::string(error.what()) + "; TMPDIR names the place for temporary files");
  }
  parts_[part].blocks.push_back({file_size_, bytes.size()});
  file_size_ += bytes.size();
}

void Spill::read(std::size_t part, const std::function<void(const Keyed&)>& visit) {
  for (const Block& block : parts_[part].blocks) {
    block_.clear();
    char* const into = block_.room(block.size);
    if (file_ && ::pread(file_->descriptor(), into, block.size, static_cast<off_t>(block.offset)) !=
                     static_cast<ssize_t>(block.size)) {
      base::throw_errno("read", file_->name());
    }
    visit_rows({into, block.size}, visit);
  }
  if (parts_[part].used != 0) {
    visit_rows({tail_of(part), parts_[part].used}, visit);
  }
}

void Spill::read_all(const std::function<void(const Keyed&)>& visit) {
  for (std::size_t part = 0; part < kParts; ++part) {
    read(part, visit);
  }
}

bool has_repeat(Spill& spill) {
  spill.seal();
  Table table;
  bool found = false;
  for (std::size_t part = 0; part < Spill::kParts && !found; ++part) {
    if (spill.bytes(part) > kTableBytes && spill.level() < kLastLevel) {
      Spill finer = deal_again(spill, part);
      found = has_repeat(finer);
      continue;
    }
    table.clear(std::min(spill.bytes(part), kTableBytes));
    spill.read(part, [&](const Keyed& row) {
      found = found || table.add(row, Repeats::all).unpaired > 1;
    });
  }
  return found;
}

void join(Spill& ours, Spill& theirs, Repeats repeats, const Pairing& visit) {
  ours.seal();
  theirs.seal();
  Table table;
  for (std::size_t part = 0; part < Spill::kParts; ++part) {
    if (ours.bytes(part) > kTableBytes && ours.level() < kLastLevel) {
      Spill our_part = deal_again(ours, part);
      Spill their_part = deal_again(theirs, part);
      join(our_part, their_part, repeats, visit);
      continue;
    }
    table.clear(std::min(ours.bytes(part), kTableBytes));
    ours.read(part, [&](const Keyed& row) { table.add(row, repeats); });
    theirs.read(part, [&](const Keyed& row) {
      if (Table::Slot& slot = table.find(row); slot.unpaired != 0) {
        --slot.unpaired;
        const Keyed partner = table.at(slot);
        visit(&partner, &row);
      } else {
        visit(nullptr, &row);
      }
    });
    for (const Table::Slot& slot : table.slots()) {
      for (std::uint64_t left = slot.unpaired; left != 0; --left) {
        const Keyed lone = table.at(slot);
        visit(&lone, nullptr);
      }
    }
  }
}

}  // namespace ttbulk::job
