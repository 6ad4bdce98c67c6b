#include "reader/builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ttbulk/base/text.hpp"

namespace ttbulk::reader {

Builder::Builder(RecordChunk& chunk, base::Buffer& scratch, const Rules& rules, std::uint64_t line,
                 bool last, Quota quota)
    : chunk_(chunk),
      scratch_(scratch),
      rules_(rules),
      last_(last),
      max_records_(quota.records),
      stop_offset_(std::min(quota.bytes, chunk.bytes.size())),
      line_(line),
      inspects_all_(rules.trim || !rules.empty_columns.empty()) {
  *chunk.bytes.room(1) = '\n';
  text_ = chunk.bytes.view();
  chunk.records.clear();
  chunk.cells.clear();
  chunk.faults.clear();
  scratch.clear();
}

void Builder::fail(std::string_view reason) {
  if (fault_.empty()) {
    fault_ = reason;
  }
}

inline std::uint32_t Builder::after_ending(std::uint32_t end) {
  if (end - offset_ > rules_.max_record_bytes) [[unlikely]] {
    oversized_ = true;
    return 0;
  }
  if (end == text_.size()) [[unlikely]] {
    return last_ ? end : 0;
  }
  if (text_[end] == '\n') {
    return end + 1;
  }
  if (end + 1 == text_.size()) [[unlikely]] {
    return last_ ? end + 1 : 0;
  }
  return text_[end + 1] == '\n' ? end + 2 : end + 1;
}

inline void Builder::push_record(Record record) {
  if (!fault_.empty()) [[unlikely]] {
    chunk_.cells.resize(first_cell_);
    chunk_.faults.push_back(
        {static_cast<std::uint32_t>(chunk_.records.size()), std::exchange(fault_, {})});
  }
  const auto cells_end = static_cast<std::uint32_t>(chunk_.cells.size());
  record.first_cell = first_cell_;
  record.cell_count = cells_end - first_cell_;
  chunk_.records.emplace_back() = record;
  first_cell_ = cells_end;
}

bool Builder::end_record(std::uint32_t end, std::uint32_t extra_lines) {
  const std::uint32_t next = after_ending(end);
  if (next == 0) {
    return false;
  }
  const bool ordinary = chunk_.cells.size() - first_cell_ == rules_.width && !inspects_all_ &&
                        chunk_.cells[first_cell_].size != 0 &&
                        static_cast<unsigned char>(text_[offset_]) > ' ' && fault_.empty();
  if (ordinary || inspect(end, extra_lines)) {
    push_record({.line = line_,
                 .extra_lines = extra_lines,
                 .offset = offset_,
                 .size = next - offset_,
                 .ending_size = static_cast<std::uint8_t>(next - end)});
  }
  offset_ = next;
  line_ += 1 + extra_lines;
  return true;
}

bool Builder::skip_line(std::uint32_t end) {
  const std::uint32_t next = after_ending(end);
  if (next == 0) {
    return false;
  }
  chunk_.cells.resize(first_cell_);
  offset_ = next;
  ++line_;
  return true;
}

bool Builder::end_element(std::uint32_t end) {
  oversized_ = end - offset_ > rules_.max_record_bytes;
  if (oversized_) {
    return false;
  }
  const Cell& cell = chunk_.cells.back();
  push_record({.line = line_++, .offset = cell.offset, .size = cell.size});
  offset_ = end;
  return true;
}

std::string_view Builder::text_of(const Cell& cell) const {
  return cell.offset < text_.size() ? text_.substr(cell.offset, cell.size)
                                    : scratch_.view().substr(cell.offset - text_.size(), cell.size);
}

bool Builder::inspect(std::uint32_t end, std::uint32_t extra_lines) {
  const std::span<Cell> cells = std::span(chunk_.cells).subspan(first_cell_);
  const auto is_blank = [this](const Cell& cell) {
    return cell.kind == Cell::Kind::bare && base::trimmed(text_of(cell)).empty();
  };
  if (cells.size() > kMaxCells) {
    fail(fmt::format("the record has more than {} columns", kMaxCells));
  }
  if (fault_.empty() && rules_.emptiness != Emptiness::never &&
      (end == offset_ ||
       (rules_.emptiness == Emptiness::no_values && std::ranges::all_of(cells, is_blank)))) {
    skipped_empty_rows_ |= !base::trimmed(text_.substr(offset_, end - offset_)).empty();
    chunk_.cells.resize(first_cell_);
    return false;
  }
  if (rules_.width != 0 && cells.size() != rules_.width) {
    fail(fmt::format("the record has {}, but line {} has {}; --ragged allows that",
                     base::counted(cells.size(), "column"), rules_.width_line, rules_.width));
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
  return true;
}

void Builder::drop_empty_columns() {
  auto empty_column = rules_.empty_columns.begin();
  std::size_t kept = first_cell_;
  for (std::size_t column = 0; first_cell_ + column < chunk_.cells.size(); ++column) {
    const Cell cell = chunk_.cells[first_cell_ + column];
    if (empty_column == rules_.empty_columns.end() || *empty_column != column) {
      chunk_.cells[kept++] = cell;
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
  chunk_.cells.resize(kept);
}

// Bounds the memory that a long line of delimiters takes, and leaves enough to see that it was.
void Builder::forget_excess_cells() {
  chunk_.cells.resize(std::min(chunk_.cells.size(), first_cell_ + kMaxCells + 1));
}

void Builder::finish() {
  chunk_.cells.resize(first_cell_);
  chunk_.bytes.append(scratch_.view());
}

}  // namespace ttbulk::reader
