#include "bench/inputs.hpp"

#include <endian.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bitset>
#include <sstream>
#include <stdexcept>

#include "support/process.hpp"

namespace ttbulk::bench {
namespace {

constexpr std::size_t kFlushBytes = std::size_t{1} << 20U;
constexpr std::size_t kBoxBatchRows = 1000;
constexpr std::size_t kCrudBatchRows = 300;
constexpr long kSortWindowRows = 100'000;

std::string name_of(const Data& data) {
  return fmt::format("{}-{}-{}-{}", shape_of(data.shape).name, data.rows, data.edition,
                     data.bad_every);
}

test::Strings column_names(const Shape& shape, bool with_bucket_id) {
  test::Strings names;
  std::istringstream words(shape.fields + (with_bucket_id ? " bucket_id" : ""));
  for (std::string word; words >> word;) {
    names.push_back(word.substr(0, word.find(':')));
  }
  return names;
}

void spell(const Row& row, bool bad, const test::Strings& names, const Format& format,
           std::string& out) {
  for (std::size_t column = 0; column < names.size(); ++column) {
    const Row::Cell& cell = row.cells()[column];
    const std::string_view text = bad && column == 0 ? "n/a" : row.text(cell);
    const std::string_view quote = format.quoted || (format.json && cell.is_string) ? "\"" : "";
    out += column != 0 ? format.delimiter : format.json ? "{" : "";
    if (format.json) {
      out.append("\"").append(names[column]).append("\":");
    }
    out.append(quote).append(text).append(quote);
    out.append(std::max(format.width, text.size()) - text.size(), ' ');
  }
  out += format.json ? "}" : "";
}

// Gathers rows into CALL requests, and writes those to a file.
class RequestFile {
 public:
  RequestFile(const std::string& path, Replay replay, bool sharded)
      : file_(path, O_WRONLY | O_CREAT), crud_(replay == Replay::crud), sharded_(sharded) {}

  void add(const Row& row) {
    // The router is left to compute bucket_id, the last field, as it is for the Lua script.
    const std::size_t bucket_bytes = row.bucket() < 128 ? 1 : row.bucket() < 256 ? 2 : 3;
    tuples_.append(row.tuple().substr(0, row.tuple().size() - (crud_ ? bucket_bytes : 0)));
    tuples_.append(crud_ ? "\xc0" : "");
    ends_.push_back(tuples_.size());
    if (sharded_ && !seen_[row.bucket()]) {
      seen_.set(row.bucket());
      buckets_.push_back(row.bucket());
    }
    if (ends_.size() == (crud_ ? kCrudBatchRows : kBoxBatchRows) || tuples_.size() > kFlushBytes) {
      flush();
    }
  }

  void finish() {
    if (!ends_.empty()) {
      flush();
    }
    file_.sync();
  }

 private:
  void flush() {
    base::Buffer request;
    base::Packer packer(request);
    const auto pack_numbers = [&](const std::vector<std::size_t>& numbers) {
      packer.pack_array(static_cast<std::uint32_t>(numbers.size()));
      std::ranges::for_each(numbers, [&](std::size_t number) { packer.pack_uint64(number); });
    };
    // Room for the length, then {type: CALL}, {function: ..., arguments: [...]}.
    request.append("\xce....");
    packer.pack_map(1).pack_int(0x00).pack_int(10).pack_map(2).pack_int(0x22);
    base::pack_string(request, crud_ ? "crud.insert_many" : "bench_put");
    packer.pack_int(0x21).pack_array(crud_ ? 3 : 4);
    base::pack_string(request, kSpace);
    if (crud_) {
      packer.pack_array(static_cast<std::uint32_t>(ends_.size()));
      request.append(tuples_.view());
      packer.pack_map(2);
      base::pack_string(request, "noreturn");
      packer.pack_true();
      base::pack_string(request, "timeout");
      packer.pack_int(60);
    } else {
      base::pack_string(request, tuples_.view());
      pack_numbers(ends_);
      pack_numbers(buckets_);
    }
    const std::uint32_t length = htobe32(static_cast<std::uint32_t>(request.size() - 5));
    std::memcpy(request.data() + 1, &length, sizeof length);
    file_.write(request.view());
    tuples_.clear();
    ends_.clear();
    buckets_.clear();
    seen_.reset();
  }

  base::File file_;
  bool crud_;
  bool sharded_;
  base::Buffer tuples_;
  std::vector<std::size_t> ends_;
  std::vector<std::size_t> buckets_;
  std::bitset<kBucketCount + 1> seen_;
};

}  // namespace

const Input& Inputs::text(const Data& data, const Format& format, bool with_bucket_id) {
  const std::string name =
      fmt::format("{}-{:d}{:d}.{}", name_of(data), with_bucket_id, format.quoted, format.extension);
  if (const auto found = made_.find(name); found != made_.end()) {
    return found->second;
  }
  Input input{.paths = {directory_.path(name)}};
  base::File file(input.paths[0], O_WRONLY | O_CREAT);
  if (!format.compressor.empty()) {
    Format unpacked = format;
    unpacked.extension = format.extension.substr(0, format.extension.rfind('.'));
    unpacked.compressor = {};
    const Input& plain = text(data, unpacked, with_bucket_id);
    const test::Outcome outcome =
        test::run({.arguments = {"sh", "-c", R"("$0" -c "$1" >"$2")",
                                 std::string(format.compressor), plain.paths[0], input.paths[0]},
                   .patience = std::chrono::hours(1)});
    if (outcome.exit_code != 0) {
      throw std::runtime_error(outcome.err);
    }
    input.content = plain.content;
  } else {
    const Shape& shape = shape_of(data.shape);
    const test::Strings names = column_names(shape, with_bucket_id);
    std::string out = format.header  ? fmt::format("{}\n", fmt::join(names, format.delimiter))
                      : format.array ? "[\n"
                                     : "";
    Row row;
    for (long number = 1; number <= data.rows; ++number) {
      const bool bad = data.bad_every != 0 && number % data.bad_every == 0;
      row.make(shape, number, data.edition);
      if (!bad) {
        input.content.add(row);
      }
      spell(row, bad, names, format, out);
      out += !format.array ? "\n" : number < data.rows ? ",\n" : "\n]\n";
      if (out.size() > kFlushBytes || number == data.rows) {
        file.write(out);
        out.clear();
      }
    }
  }
  file.sync();  // Or else the kernel writes it out during somebody's run.
  return made_[name] = input;
}

const Input& Inputs::requests(const Data& data, Replay replay,
                              const std::vector<std::size_t>& owners) {
  const std::string name = fmt::format("{}-{}-{}", name_of(data), static_cast<int>(replay),
                                       crc32(fmt::format("{}", fmt::join(owners, ""))));
  if (const auto found = made_.find(name); found != made_.end()) {
    return found->second;
  }
  const bool direct = !owners.empty() && replay != Replay::crud;
  Input input;
  std::vector<RequestFile> files;
  while (files.size() <= (direct ? std::ranges::max(owners) : 0)) {
    input.paths.push_back(directory_.path(fmt::format("{}.{}", name, files.size())));
    files.emplace_back(input.paths.back(), replay, direct);
  }
  const Shape& shape = shape_of(data.shape);
  Row row;
  for (long first = 1; first <= data.rows; first += kSortWindowRows) {
    std::vector<std::pair<std::uint32_t, long>> order;
    for (long number = first; number <= data.rows && number < first + kSortWindowRows; ++number) {
      if (replay == Replay::sorted) {
        row.make(shape, number, data.edition);
      }
      order.emplace_back(replay == Replay::sorted ? row.bucket() : 0, number);
    }
    std::ranges::sort(order);
    for (const auto& [bucket, number] : order) {
      row.make(shape, number, data.edition);
      input.content.add(row);
      files[direct ? owners[row.bucket() - 1] : 0].add(row);
    }
  }
  std::ranges::for_each(files, &RequestFile::finish);
  return made_[name] = input;
}

}  // namespace ttbulk::bench
