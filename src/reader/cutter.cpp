#include "reader/cutter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "ttbulk/base/error.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/io/url.hpp"

namespace ttbulk::reader {
namespace {

constexpr Quota kSampleQuota{.records = 200, .bytes = std::size_t{64} << 10U};
constexpr std::chrono::milliseconds kSamplePatience{100};
constexpr std::size_t kLongestEnding = 2;

}  // namespace

void Sample::split_again(Grammar& grammar) {
  base::Buffer scratch;
  chunk.bytes.truncate(file_bytes);
  Builder out(chunk, scratch, rules, line, last, kSampleQuota);
  grammar.split(out);
  out.finish();
}

Cutter::Cutter(std::unique_ptr<io::Lookahead> text, std::string file_name)
    : text_(std::move(text)), file_name_(std::move(file_name)) {}

bool Cutter::cut(Grammar& grammar, const Rules& rules, Quota quota, RecordChunk& chunk) {
  const std::size_t expected = std::min(quota.bytes, quota.records * record_bytes_);
  const Cut cut = find_records(grammar, rules, quota, expected, chunk);
  text_->unread(chunk.bytes.view().substr(cut.used_bytes, cut.file_bytes - cut.used_bytes));
  // Half a character in the unread tail would make the chunk as a whole seem not to be UTF-8.
  std::memset(chunk.bytes.data() + cut.used_bytes, ' ', cut.file_bytes - cut.used_bytes);
  if (unit_ == kRow) {
    for (Record& record : chunk.records) {
      record.line = line_++;
      record.extra_lines = 0;
    }
  } else {
    line_ = cut.next_line;
  }
  if (chunk.records.empty()) {
    grammar.check_end();
    return false;
  }
  record_bytes_ = cut.used_bytes / chunk.records.size();
  return true;
}

std::string_view Cutter::top() { return text_->peek(kSampleQuota.bytes, kSamplePatience); }

Sample Cutter::sample(Grammar& grammar, const Rules& rules) {
  Sample sample{.rules = rules};
  const Cut cut = find_records(grammar, rules, kSampleQuota, kSampleQuota.bytes, sample.chunk);
  text_->unread(sample.chunk.bytes.view().substr(0, cut.file_bytes));
  sample.last = cut.last;
  sample.file_bytes = cut.file_bytes;
  sample.line = line_;
  return sample;
}

void Cutter::skip_through(const Record& record) {
  text_->skip(record.offset + record.size);
  line_ = record.line + record.extra_lines + 1;
}

Cutter::Cut Cutter::find_records(Grammar& grammar, const Rules& rules, Quota quota,
                                 std::size_t first_read, RecordChunk& chunk) {
  base::Buffer& bytes = chunk.bytes;
  bytes.clear();
  for (std::size_t count = first_read;;) {
    read_more(bytes, count);
    const std::size_t size = bytes.size();
    Builder out(chunk, scratch_, rules, line_, text_->at_end(), quota);
    grammar.split(out);
    skipped_empty_rows_ |= out.skipped_empty_rows();
    const std::size_t unused = size - out.offset();
    if (out.has_records() || (out.last() && unused == 0)) {
      out.finish();
      return {size, out.offset(), out.line(), out.last()};
    }
    line_ = out.line();
    if (out.offset() != 0) {
      text_->unread(out.text().substr(out.offset()));
      bytes.clear();
      count = std::max(quota.bytes, unused);
    } else if (out.oversized() || size > rules.max_record_bytes + kLongestEnding) {
      throw_oversized(rules, out.text());
    } else {
      // Doubling keeps the time spent on splitting a long record again and again linear.
      count =
          std::min(std::max(size, first_read), rules.max_record_bytes + kLongestEnding + 1 - size);
    }
  }
}

void Cutter::read_more(base::Buffer& bytes, std::size_t count) {
  // A pipe gets about as long as it would take to split what is here once more.
  const std::chrono::milliseconds patience(bytes.size() >> 17U);
  const auto with_place = [this](const base::Error& error) {
    return fmt::format("{} (reading stopped at {} {})", error.what(), unit_, line_);
  };
  try {
    text_->fill(bytes, count, patience);
  } catch (const base::Interrupted&) {
    throw;
  } catch (const io::TransferError& error) {
    throw io::TransferError(with_place(error));
  } catch (const base::Error& error) {
    throw base::Error(with_place(error));
  }
}

void Cutter::throw_oversized(const Rules& rules, std::string_view record) const {
  const bool multiline = unit_ != kRow && record.substr(0, rules.max_record_bytes).contains('\n');
  throw base::Error(fmt::format(
      "the record at {} {} of {} is longer than {}: {}raise --max-record-size. It starts {}", unit_,
      line_, file_name_, base::counted(rules.max_record_bytes, "byte"),
      multiline ? "look for a quote that is never closed, or " : "",
      base::quoted(record.substr(0, 40))));
}

}  // namespace ttbulk::reader
