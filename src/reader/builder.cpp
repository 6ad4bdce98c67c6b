#include "reader/builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ttbulk/base/text.hpp"

namespace ttbulk::reader {
namespace {

constexpr std::size_t kCellsAtATime = 512;

}  // namespace

Builder::Builder(RecordChunk& chunk, base::Buffer& scratch, const Rules& rules, std::uint64_t line,
                 bool last, Quota quota)
    : chunk_(chunk),
      scratch_(scratch),
      rules_(rules),
      last_(last),
      records_left_(quota.records),
      stop_offset_(std::min(quota.bytes, chunk.bytes.size())),
      line_(line),
      first_cell_(chunk.cells.data()),
      next_cell_(first_cell_),
      cells_end_(first_cell_ + chunk.cells.size()),
      ordinary_width_(
          rules.trim || !rules.empty_columns.empty() || rules.kept_width != 0 ? 0 : rules.width) {
  *chunk.bytes.room(1) = '\n';
  text_ = chunk.bytes.view();
  chunk.records.clear();

  chunk.faults.clear();
  scratch.clear();
}

void Builder::fail(std::string_view reason) {
  if (fault_.empty()) {
    fault_ = reason;
  }
}

void Builder::push_fault() {
  next_cell_ = first_cell_;
  chunk_.faults.push_back(
      {static_cast<std::uint32_t>(chunk_.records.size()), std::exchange(fault_, {})});
}

bool Builder::skip_line(std::uint32_t end) {
  const std::uint32_t next = after_ending(end);
  if (next == 0) {
    return false;
  }
  next_cell_ = first_cell_;
  offset_ = next;
  ++line_;
  return true;
}

bool Builder::end_element(std::uint32_t end) {
  oversized_ = end - offset_ > rules_.max_record_bytes;
  if (oversized_) {
    return false;
  }
  push_record(0, first_cell_->offset, first_cell_->size, 0);
  ++line_;
  offset_ = end;
  return true;
}

std::string_view Builder::text_of(const Cell& cell) const {
  return cell.offset < text_.size() ? text_.substr(cell.offset, cell.size)
                                    : scratch_.view().substr(cell.offset - text_.size(), cell.size);
}

bool Builder::inspect(std::uint32_t end, std::uint32_t extra_lines) {
  const std::span<Cell> cells(first_cell_, next_cell_);
  const auto is_blank = [this](const Cell& cell) {
    return cell.kind == Cell::Kind::bare && base::trimmed(text_of(cell)).empty();
  };
  // A line of spaces is no record where one cell is too few.
  const bool may_be_blank =
      rules_.emptiness == Emptiness::no_values || (cells.size() == 1 && rules_.width > 1);
  if (cells.size() > kMaxCells) {
    fail(fmt::format("the record has more than {} columns", kMaxCells));
  }
  if (fault_.empty() && rules_.emptiness != Emptiness::never &&
      (end == offset_ || (may_be_blank && std::ranges::all_of(cells, is_blank)))) {
    skipped_empty_rows_ |= !base::trimmed(text_.substr(offset_, end - offset_)).empty();
    next_cell_ = first_cell_;
    return false;
  }
  if (rules_.width != 0 && cells.size() != rules_.width) {
    const bool seems_cut = cells.size() < rules_.width && end == text_.size();
    fail(fmt::format("the record has {}, but line {} has {}; {}",
                     base::counted(cells.size(), "column"), rules_.width_line, rules_.width,
                     line_ < rules_.width_line ? "--skip-rows or --comment skips a title"
                     : seems_cut               ? "the file ends in mid-row, so it seems cut short"
                                               : "--ragged allows that"));
  }
  if (!fault_.empty()) {
    if (extra_lines != 0) {
      fault_ +=
          fmt::format(" (the record runs from line {} to line {})", line_, line_ + extra_lines);
    }
    return true;
  }
  for (Cell& cell : rules_.trim ? cells : std::span<Cell>()) {
    if (cell.kind == Cell::Kind::bare) {
      const std::string_view padded = text_of(cell);
      const std::string_view value = base::trimmed(padded);
      cell.offset += static_cast<std::uint32_t>(value.data() - padded.data());
      cell.size = static_cast<std::uint32_t>(value.size());
    }
  }
  if (!rules_.empty_columns.empty()) {
    drop_empty_columns();
  }
  while (rules_.kept_width != 0 && next_cell_ - first_cell_ > rules_.kept_width &&
         next_cell_[-1].size == 0) {
    --next_cell_;
  }
  return true;
}

void Builder::drop_empty_columns() {
  auto empty_column = rules_.empty_columns.begin();
  Cell* kept = first_cell_;
  for (std::size_t column = 0; first_cell_ + column < next_cell_; ++column) {
    const Cell cell = first_cell_[column];
    if (empty_column == rules_.empty_columns.end() || *empty_column != column) {
      *kept++ = cell;
      continue;
    }
    ++empty_column;
    if (!base::trimmed(text_of(cell)).empty()) {
      fail(fmt::format(
          "column {} holds {}, but was taken for an empty column; name it in the header, or give "
          "the columns' numbers in --match",
          column + 1, base::quoted(text_of(cell))));
    }
  }
  next_cell_ = kept;
}

void Builder::make_room_for_cells() {
  const std::ptrdiff_t first = first_cell_ - chunk_.cells.data();
  // A long line of delimiters keeps only enough cells to show that it has too many.
  const std::ptrdiff_t next =
      first + std::min<std::ptrdiff_t>(next_cell_ - first_cell_, kMaxCells + 1);
  chunk_.cells.resize(static_cast<std::size_t>(next) + kCellsAtATime);
  first_cell_ = chunk_.cells.data() + first;
  next_cell_ = chunk_.cells.data() + next;
  cells_end_ = next_cell_ + kCellsAtATime;
}

void Builder::finish() {
  chunk_.cells.resize(static_cast<std::size_t>(first_cell_ - chunk_.cells.data()));
  chunk_.bytes.append(scratch_.view());
}

}  // namespace ttbulk::reader
